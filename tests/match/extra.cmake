# The brute-force reference needs the vectoriser.
set_source_files_properties(match/match_pairs_test.cc PROPERTIES COMPILE_OPTIONS -O3)
