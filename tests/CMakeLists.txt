add_executable(cudafit_tests)
foreach(folder support base python model catalog compat binary gpu sources logs explain check solve fix report apply agreement app)
  cudafit_add_folder(cudafit_tests "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
endforeach()
target_include_directories(cudafit_tests PRIVATE .)
target_compile_definitions(cudafit_tests PRIVATE CUDAFIT_TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
# Optimising test bodies would double the build time and speed up nothing.
target_compile_options(cudafit_tests PRIVATE -O0)
target_link_libraries(cudafit_tests PRIVATE cudafit_app cudafit_googletest)
add_test(NAME unit COMMAND cudafit_tests --gtest_brief=1)

# Fixtures and fuzzers that are programs of their own.
file(GLOB projects CONFIGURE_DEPENDS "*/CMakeLists.txt")
foreach(project IN LISTS projects)
  get_filename_component(folder "${project}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
