rayweld_add_layer(image
  SOURCES views.cc
  USES runtime)
