#include "core/binary/loading/loader.hpp"

#include <gtest/gtest.h>

#include <cstring>

#include "binary/memory_tree.hpp"

namespace cudafit::binary {
namespace {

enum DynamicTag : std::uint64_t { needs = 1, string_table = 5, string_table_size = 10, rpath = 15, runpath = 29 };
constexpr std::uint16_t aarch64 = 183;

// An ELF file that is one segment, with these strings in its dynamic section.
std::string elf_with(const std::vector<std::pair<DynamicTag, std::string>>& entries, std::uint16_t machine = 62) {
    constexpr std::uint64_t dynamic = 256;
    constexpr std::uint64_t strings = 512;
    std::string bytes = std::string("\177ELF\2\1").append(1018, '\0');
    const auto put = [&](std::size_t at, const std::vector<std::uint64_t>& words) {
        std::memcpy(&bytes.at(at), words.data(), words.size() * 8);
    };
    put(16, {3U | std::uint64_t{machine} << 16U, 0, 64, 0, std::uint64_t{56} << 48U, 2});
    put(64, {1, 0, 0, 0, bytes.size(), 0, 0, 2, dynamic, dynamic, 0, strings - dynamic});
    std::vector<std::uint64_t> table{string_table, strings, string_table_size, bytes.size() - strings};
    for (std::uint64_t at = 1; const auto& [tag, text] : entries) {
        table.insert(table.end(), {tag, at});
        bytes.replace(strings + at, text.size(), text);
        at += text.size() + 1;
    }
    put(dynamic, table);
    return bytes;
}

class Loading : public testing::Test {
protected:
    MemoryTree tree;
    LoaderContext context{.architecture = "x86_64"};

    std::vector<Library> start(const std::string& program) {
        BinaryCache cache(tree);
        return Loader(cache, context).start(program);
    }
    void put_copies(const std::vector<std::string>& folders) {
        for (const auto& folder : folders) tree.files[join_path(folder, "libcudart.so.12")] = elf_with({});
    }
};

TEST_F(Loading, RpathComesBeforeTheVariableAndRunpathAfterIt) {
    put_copies({"/app/lib", "/other", "/usr/lib"});
    context.variables["LD_LIBRARY_PATH"] = "/other";
    tree.files["/app/old"] = elf_with({{needs, "libcudart.so.12"}, {rpath, "$ORIGIN/lib"}});
    tree.files["/app/new"] = elf_with({{needs, "libcudart.so.12"}, {runpath, "$ORIGIN/lib"}});
    EXPECT_EQ(start("/app/old").at(0).path, "/app/lib/libcudart.so.12");
    const Library shadowing = start("/app/new").at(0);
    EXPECT_EQ(shadowing.path, "/other/libcudart.so.12");
    EXPECT_EQ(shadowing.variable, "LD_LIBRARY_PATH");
    EXPECT_EQ(shadowing.other_copy, "/app/lib/libcudart.so.12");
}

TEST_F(Loading, RpathIsInheritedAndRunpathIsNot) {
    put_copies({"/app"});
    tree.files["/app/libmodel.so"] = elf_with({{needs, "libcudart.so.12"}});
    tree.files["/app/old"] = elf_with({{needs, "libmodel.so"}, {rpath, "/app"}});
    tree.files["/app/new"] = elf_with({{needs, "libmodel.so"}, {runpath, "/app"}});
    EXPECT_EQ(start("/app/old").at(1).path, "/app/libcudart.so.12");
    EXPECT_EQ(start("/app/new").at(1).path, "");
}

TEST_F(Loading, AProgramsOriginLiesBehindItsLink) {
    put_copies({"/opt/app/lib"});
    tree.files["/opt/app/bin/run"] = elf_with({{needs, "libcudart.so.12"}, {runpath, "$ORIGIN/../lib"}});
    tree.links["/usr/bin/run"] = "/opt/app/bin/run";
    EXPECT_EQ(start("/usr/bin/run").at(0).path, "/opt/app/lib/libcudart.so.12");
}

TEST_F(Loading, AnotherProcessorsCopyIsPassedOverButACutOneIsNot) {
    put_copies({"/usr/lib"});
    context.variables["LD_LIBRARY_PATH"] = "/first";
    tree.files["/first/libcudart.so.12"] = elf_with({}, aarch64);
    EXPECT_EQ(find_library(tree, context, "libcudart.so.12").path, "/usr/lib/libcudart.so.12");
    tree.files["/first/libcudart.so.12"] = elf_with({}).substr(0, 700);
    const Library cut = find_library(tree, context, "libcudart.so.12");
    EXPECT_EQ(cut.path, "/first/libcudart.so.12");
    EXPECT_EQ(cut.damage.expected_size, 1024U);
}

TEST_F(Loading, AMissingLibraryIsPointedOutInAToolkit) {
    put_copies({"/usr/local/cuda-12.4/lib64"});
    tree.files["/app/run"] = elf_with({{needs, "libcudart.so.12"}});
    const Library missing = start("/app/run").at(0);
    EXPECT_EQ(missing.path, "");
    EXPECT_EQ(missing.other_copy, "/usr/local/cuda-12.4/lib64/libcudart.so.12");
}

TEST_F(Loading, ALibraryThatManyNeedIsReadOnce) {
    tree.files["/usr/lib/libshared.so"] = elf_with({});
    BinaryCache cache(tree);
    for (const std::string program : {"/app/a", "/app/b"}) {
        tree.files[program] = elf_with({{needs, "libshared.so"}});
        EXPECT_EQ(Loader(cache, context).start(program).at(0).path, "/usr/lib/libshared.so");
    }
    EXPECT_EQ(tree.times_opened.at("/usr/lib/libshared.so"), 1);
}

TEST_F(Loading, DllsAreFoundWhateverTheirCase) {
    tree.files["/wheel/CUDART64_12.DLL"] = "MZ";
    BinaryCache cache(tree);
    EXPECT_EQ(cache.find("/wheel", "cudart64_12.dll", true), "/wheel/CUDART64_12.DLL");
    EXPECT_EQ(cache.find("/wheel", "cudart64_12.DLL", false), "");
}

}  // namespace
}  // namespace cudafit::binary
