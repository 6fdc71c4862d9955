find_package(nlohmann_json REQUIRED GLOBAL)
find_package(TinyGLTF REQUIRED GLOBAL)

rayweld_add_layer(export JOIN_CXX USES codecs formats georeference
                  LIBRARIES TBB::tbb nlohmann_json::nlohmann_json TinyGLTF::TinyGLTF)
# Nearly all of these is the JSON library, which compiles in half the time at this level.
set_source_files_properties(undistort/image_names.cc report/plan.cc report/report.cc transforms.cc
  PROPERTIES COMPILE_OPTIONS -O1)

# The report's page is compiled in.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  report/page.html report/page.css report/page.js report/plan.js report/viewer.js)
find_file(RAYWELD_THREE_JS three.min.js PATHS /usr/share/javascript/three NO_CMAKE_FIND_ROOT_PATH REQUIRED
          DOC "three.js, as Debian's libjs-three has it")
file(READ ${RAYWELD_THREE_JS} THREE_JS)
# Its addresses are only names, and the page is to hold none.
string(REPLACE "://" ":\\/\\/" THREE_JS "/* three.js: Copyright three.js authors, MIT licence */${THREE_JS}")
file(READ report/page.css PAGE_CSS)
file(READ report/page.js PAGE_JS)
file(READ report/plan.js PLAN_JS)
file(READ report/viewer.js VIEWER_JS)
file(READ report/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT page.inc CONTENT "inline constexpr char kPage[] = R\"page(@page@)page\";\n" @ONLY)
target_include_directories(rayweld_export SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
