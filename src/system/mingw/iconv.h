#pragma once

#include <cstddef>

// MinGW has no iconv. This is the part of it that cudafit calls, from Windows' code pages: `to` is always UTF-8.
using iconv_t = void*;

iconv_t iconv_open(const char* to, const char* from);
std::size_t iconv(iconv_t converter, char** input, std::size_t* input_left, char** output, std::size_t* output_left);
int iconv_close(iconv_t converter);
