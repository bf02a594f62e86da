# Builds every file under a folder into a target, as that function of core/base/data_files.hpp.
function(cudafit_embed target folder function)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE "${folder}" "${folder}/*")
  if(WIN32)
    set(section ".section .rdata,\"dr\"")
  else()
    set(section ".section .rodata")
  endif()
  foreach(name IN LISTS names)
    string(MAKE_C_IDENTIFIER "cudafit_${function}_${name}" symbol)
    string(APPEND assembly "${symbol}:\n.incbin \"${folder}/${name}\"\n${symbol}_end:\n.byte 0\n")
    string(APPEND declarations "extern \"C\" const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND entries "        {\"${name}\", {+${symbol}, +${symbol}_end}},\n")
    list(APPEND paths "${folder}/${name}")
  endforeach()
  set(source "${PROJECT_BINARY_DIR}/${function}.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include "core/base/data_files.hpp"

asm(R"asm(@section@
@assembly@.text
)asm");

@declarations@
std::span<const cudafit::DataFile> cudafit::@function@() {
    static const DataFile files[] = {
@entries@    };
    return files;
}
]])
  target_sources(${target} PRIVATE "${source}")
  set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${paths}" SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
