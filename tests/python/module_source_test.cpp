#include "core/python/module_source.hpp"

#include <gtest/gtest.h>

#include "core/base/strings.hpp"

namespace cudafit::python {
namespace {

// "os ..a(b,c)"
std::string certain_imports(std::string_view text, std::string_view holding = "") {
    std::vector<std::string> words;
    for (const Import& one : read_module_source(text, holding).imports) {
        const std::string names = one.names.empty() ? "" : "(" + join(one.names, ",") + ")";
        words.push_back(std::string(static_cast<std::size_t>(one.level), '.') + one.module + names);
    }
    return join(words, " ");
}

TEST(ModuleSource, ReadsEachFormOfImport) {
    EXPECT_EQ(
        certain_imports("import os, a.b as c  # d\nfrom ..e import (f as g,  # h\n  i,\n)\nfrom . import j; k = 1\n"),
        "os a.b ..e(f,i) .(j)");
    EXPECT_EQ(certain_imports("from a \\\n  import b\nfrom c import *\nimportant = 1\nfromage = 2"), "a(b) c");
    EXPECT_EQ(certain_imports("__import__('a').declare_namespace(__name__)\n__import__(name)\n"), "a");
    EXPECT_EQ(certain_imports("\xEF\xBB\xBFimport a\r\n\r\nfrom b \\\r\n import c\r\n"), "a b(c)");
}

TEST(ModuleSource, TextIsNotCode) {
    EXPECT_EQ(certain_imports("'''it's\nimport a\n\\'''\nimport b'''\nx = \"#(\" # '''\ny = [\n1]\nimport c\n"), "c");
}

TEST(ModuleSource, WhatMayNotRunOrMayFailDoesNotCount) {
    EXPECT_EQ(certain_imports("def f():\n    import a\nif x:\n    import b\nelse:\n    import c\n"), "");
    EXPECT_EQ(certain_imports("try:\n    import a\nexcept ImportError:\n    a = None\nimport b\n"), "b");
    EXPECT_EQ(certain_imports("try:\n    import a\nexcept ImportError: pass\n"), "");
    EXPECT_EQ(certain_imports("try:\n  import a\nexcept OSError:\n  if x:\n    raise\n"), "");
    EXPECT_EQ(certain_imports("try:\n  import a\nexcept ImportError:\n  pass\nexcept OSError:\n  raise\n"), "");
    EXPECT_EQ(certain_imports("if TYPE_CHECKING:\n    import a\nelse:\n    import b\n"), "b");
}

TEST(ModuleSource, AHandlerThatRaisesHidesNothing) {
    EXPECT_EQ(
        certain_imports("try:\n  import a\n  if x:\n    import b\n# why\nexcept E as e:\n  log()\n  raise F from e\n"),
        "a");
    EXPECT_EQ(certain_imports("try:\n  import a\nfinally:\n  done()\n"), "a");
}

TEST(ModuleSource, AConditionThatIsKnownToHold) {
    const char* text = "if not has_x():\n  import a\nelse:\n  import b\nif has_x():\n  import c\nelse:\n  import d\n";
    EXPECT_EQ(certain_imports(text), "");
    EXPECT_EQ(certain_imports(text, "has_x()"), "b c");
}

TEST(ModuleSource, TellsAFileThatWasCut) {
    for (const char* text : {"x = (1,\n", "'''abc\n", "x = 'a"})
        EXPECT_TRUE(read_module_source(text).unfinished) << text;
    for (const char* text : {"", "x = (1,\n)", "x = ''", "# (", "x = \\"})
        EXPECT_FALSE(read_module_source(text).unfinished) << text;
}

TEST(ModuleSource, ANameIsAbsentOnlyIfNothingCouldMakeIt) {
    EXPECT_EQ(defines("class TypeIs: ...", "TypeIs"), Defines::possibly);
    EXPECT_EQ(defines("class TypeIsNot: ...", "TypeIs"), Defines::no);
    EXPECT_EQ(defines("from .more import *", "TypeIs"), Defines::possibly);
    EXPECT_EQ(defines("x = 1\ndef __getattr__(name): ...", "TypeIs"), Defines::unlikely);
    const std::string listed = "x = 1\n_import_structure = {\n  'a': ['Model'],\n}\nsys.modules[__name__] = Lazy()\n";
    EXPECT_EQ(defines(listed, "Model"), Defines::possibly);
    EXPECT_EQ(defines(listed, "TypeIs"), Defines::no);
    EXPECT_EQ(defines(listed + "define_import_structure(here)", "TypeIs"), Defines::possibly);
}

}  // namespace
}  // namespace cudafit::python
