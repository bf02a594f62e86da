#include <gtest/gtest.h>

#include "binary/memory_source.hpp"
#include "core/binary/loading/linker_cache.hpp"
#include "core/binary/loading/loader.hpp"
#include "core/catalog/libraries.hpp"
#include "sources/disk_tree.hpp"
#include "system/environment.hpp"

namespace cudafit::binary {
namespace {

template <class Number>
void put_number(std::string& bytes, std::size_t at, Number value) {
    std::memcpy(&bytes.at(at), &value, sizeof value);
}

// A DLL of one section, which is loaded where it lies in the file.
std::string dll_that_delay_loads(const std::string& name) {
    constexpr std::size_t header = 64;
    constexpr std::size_t optional = header + 24;
    constexpr std::size_t section = optional + 240;
    std::string bytes(1024, '\0');
    bytes.replace(0, 2, "MZ").replace(header, 2, "PE").replace(700, name.size(), name);
    put_number<std::uint32_t>(bytes, 60, header);
    put_number<std::uint32_t>(bytes, header + 4, 0x00018664);
    put_number<std::uint32_t>(bytes, header + 20, 0x20000000 + 240);
    put_number<std::uint16_t>(bytes, optional, 0x20b);
    put_number<std::uint32_t>(bytes, optional + 108, 16);
    put_number<std::uint32_t>(bytes, optional + 112 + 13 * 8, 512);
    for (const std::size_t field : {8U, 12U, 16U, 20U}) put_number<std::uint32_t>(bytes, section + field, 512);
    put_number<std::uint32_t>(bytes, 512 + 4, 700);
    return bytes;
}

TEST(PeReader, TellsDelayImportsFromOthers) {
    const std::string bytes = dll_that_delay_loads("nvcuda.dll");
    const Module module = read_module(*memory_source(bytes));
    ASSERT_EQ(module.dependencies.size(), 1U);
    EXPECT_EQ(module.dependencies[0].name, "nvcuda.dll");
    EXPECT_TRUE(module.dependencies[0].delayed);
    EXPECT_FALSE(module.damage);
    EXPECT_EQ(read_module(*memory_source(std::string_view(bytes).substr(0, 900))).damage.expected_size, 1024U);
}

TEST(PeReader, TellsTheLinkerAndWhatAProcessCommits) {
    constexpr std::size_t optional = 88;
    std::string bytes = dll_that_delay_loads("nvcuda.dll").replace(optional + 2, 2, {14, 40});
    EXPECT_EQ(read_module(*memory_source(bytes)).linker, (Version{14, 40}));
    EXPECT_EQ(read_module(*memory_source(bytes)).writable_bytes, 0U);
    put_number<std::uint32_t>(bytes, optional + 240 + 36, 0xC0000040);
    EXPECT_EQ(read_module(*memory_source(bytes)).writable_bytes, 512U);
}

TEST(ModuleReader, ReadsTheRunningProgram) {
    BinaryCache cache(sources::disk_tree());
    const Module* module = cache.module(own_executable());
    ASSERT_NE(module, nullptr);
    EXPECT_EQ(module->format, on_windows ? Binary::Format::pe : Binary::Format::elf);
    EXPECT_TRUE(module->program);
    EXPECT_FALSE(module->damage);
    const LoaderContext context = sources::loader_context_of(sources::Machine::current());
    EXPECT_FALSE(find_library(sources::disk_tree(), context, module->dependencies.back().name).path.empty());
}

TEST(LinkerCache, IsFoundBehindATableInTheOldFormat) {
    std::string cache = std::string("glibc-ld.so.cache1.1").append(52, '\0') + "/opt/libcuda.so.1" + '\0';
    put_number<std::uint32_t>(cache, 20, 1);
    put_number<std::uint32_t>(cache, 52, 77);
    put_number<std::uint32_t>(cache, 56, 72);
    std::string old = std::string("ld.so-1.7.0").append(21, '\0');
    put_number<std::uint32_t>(old, 12, 1);
    EXPECT_EQ(linker_cache_paths(old + cache, "libcuda.so.1"), std::vector<std::string>{"/opt/libcuda.so.1"});
    EXPECT_TRUE(linker_cache_paths(cache, "libcuda.so").empty());
}

TEST(LibraryNames, TellTheirCudaOnlyWhenOneHasThem) {
    EXPECT_EQ(catalog::cuda_of_library("libcudart.so.10.1"), (Version{10, 1}));
    EXPECT_EQ(catalog::cuda_of_library("libcudart-d0da41ae.so.11.0"), Version{11});
    EXPECT_EQ(catalog::cuda_of_library("cufft64_11.dll"), Version{12});
    EXPECT_EQ(catalog::cuda_of_library("nvrtc64_120_0.dll"), Version{12});
    EXPECT_EQ(catalog::cuda_of_library("libcurand.so.10"), std::nullopt);
    EXPECT_EQ(catalog::component_named("cudart")->file_for({10, 1}, true), "cudart64_101.dll");
    EXPECT_EQ(catalog::component_named("cusolver")->file_for({12, 5}, false), "libcusolver.so.11");
}

}  // namespace
}  // namespace cudafit::binary
