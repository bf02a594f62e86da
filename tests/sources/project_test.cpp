#include "sources/project.hpp"

#include <gmock/gmock.h>

#include "support/scratch.hpp"
#include "system/process.hpp"

namespace cudafit::sources {
namespace {

using testing::ElementsAre;

// "pure", "compiles" or "cuda", for a setup.py beside sources of both kinds.
std::string build_kind(const std::string& script) {
    const Scratch folder;
    folder.write("setup.py", "from setuptools import setup\n" + script);
    folder.write("src/a.c");
    folder.write("src/b.cu");
    const SourcePackage package = read_source_package(folder.path()).value();
    return package.compiles_cuda ? "cuda" : (package.compiles ? "compiles" : "pure");
}

TEST(SourcePackage, CompilesWhatAPlainInstallBuilds) {
    EXPECT_EQ(build_kind("setup(ext_modules=[Extension('a', ['src/a.c'])])"), "compiles");
    EXPECT_EQ(build_kind("setup(ext_modules=cythonize('*.pyx'))"), "compiles");
    EXPECT_EQ(
        build_kind("SKIP = os.getenv('SKIP', 'no') == 'yes'\nm = []\nif not SKIP: m.append(CUDAExtension('b', s))\n"
                   "setup(ext_modules=m)"),
        "cuda");
    EXPECT_EQ(
        build_kind("def all():\n  kind = CppExtension\n  if torch.cuda.is_available():\n    kind = CUDAExtension\n"
                   "  return [kind('b')]\nsetup(ext_modules=all())"),
        "cuda");
}

TEST(SourcePackage, DoesNotCompileWhatMustBeAskedFor) {
    EXPECT_EQ(build_kind("setup(name='a')"), "pure");
    EXPECT_EQ(build_kind("def one(): return CUDAExtension('b')\nsetup(ext_modules=[], cmdclass={'a': BuildExtension})"),
              "pure");
    EXPECT_EQ(build_kind("setup(ext_modules=[CUDAExtension('b')] if os.environ.get('EXT') else [])"), "pure");
    EXPECT_EQ(build_kind("m = []\nif '--cuda' in sys.argv:\n  m += [CUDAExtension('b')]\nsetup(ext_modules=m)"),
              "pure");
    EXPECT_EQ(build_kind("setup(ext_modules=[Extension('a', optional=True)])"), "pure");
    EXPECT_EQ(build_kind("m = [Extension('a')]\nif 'CUDA_HOME' in os.environ:\n  m.append(Extension('b', ['b.cu']))\n"
                         "setup(ext_modules=m)"),
              "compiles");
}

TEST(SourcePackage, ANativeBackendCompilesOnlyWithSources) {
    const Scratch folder;
    folder.write("pyproject.toml", "[build-system]\nbuild-backend = 'scikit_build_core.build'");
    folder.write("CMakeLists.txt", "project(a LANGUAGES CXX CUDA)");
    EXPECT_FALSE(read_source_package(folder.path())->compiles);
    folder.write("a.cu");
    EXPECT_TRUE(read_source_package(folder.path())->compiles_cuda);
}

TEST(SourcePackage, PrefersWhatItsBuildRecorded) {
    const Scratch folder;
    folder.write("setup.py",
                 "import os, numpy\nimport pkg_resources\nsetup(name='My_Pkg', setup_requires=['cffi'],\n"
                 "install_requires=['a'], extras_require={'ui': ['b']})");
    folder.write("pyproject.toml", "[build-system]\nrequires = ['wheel']");
    const SourcePackage package = read_source_package(folder.path()).value();
    EXPECT_EQ(package.name, "my-pkg");
    EXPECT_THAT(package.requirements, ElementsAre("a", "b; extra == 'ui'"));
    EXPECT_THAT(package.build_requirements, ElementsAre("wheel", "cffi", "numpy", "setuptools<81"));

    folder.write("My_Pkg.egg-info/requires.txt", "c\n\n[ui:os_name == 'nt']\nd\n");
    EXPECT_THAT(read_source_package(folder.path())->requirements,
                ElementsAre("c", "d; os_name == 'nt' and extra == 'ui'"));
    folder.write("PKG-INFO", "Name: My_Pkg\nVersion: 2\nRequires-Dist: e (>=1)\n\nRequires-Dist: prose\n");
    EXPECT_THAT(read_source_package(folder.path())->requirements, ElementsAre("e>=1"));
}

TEST(ProjectFiles, TellThePythonAndTheOverrides) {
    const Scratch folder;
    folder.write("environment.yml", "dependencies: [python=3.9.12, six]");
    folder.write("pyproject.toml", "[project]\nrequires-python = '>=3.8'\n[tool.uv]\noverride-dependencies = ['a<2']");
    const auto project = read_project(folder.path()).value();
    EXPECT_EQ(project.python_used, (Version{3, 9}));
    EXPECT_EQ(project.pythons.text(), ">=3.8");
    EXPECT_TRUE(project.dependencies.at(0).from_conda);

    folder.write(".python-version", "# ours\ncpython-3.11.4\n");
    folder.write("pyproject.toml", "[project]\ndependencies = ['b']\n[tool.uv]\noverride-dependencies = ['a<2']");
    const auto named = read_project(folder.path("pyproject.toml")).value();
    EXPECT_EQ(named.python_used, (Version{3, 11}));
    EXPECT_EQ(named.overrides.at(0).text, "a<2");
}

TEST(ProjectDate, IsOfTheLastCommitToCodeOrLists) {
    if (!find_program("git", current_variables())) GTEST_SKIP();
    const Scratch folder;
    const auto git = [&](std::vector<std::string> words, const std::string& day) {
        words.insert(words.begin(), {"git", "-c", "user.name=a", "-c", "user.email=a@example.org"});
        const Variables variables{{"PATH", *value_of(current_variables(), "PATH")},
                                  {"GIT_COMMITTER_DATE", day + "T12:00:00"}};
        EXPECT_TRUE(run_captured({.command = words, .variables = variables, .folder = folder.path()})->succeeded());
    };
    git({"init"}, "");
    for (const auto& [name, day] :
         {std::pair{"m/a.py", "2021-03-04"}, {"r.txt", "2022-01-02"}, {"README", "2025-01-01"}}) {
        folder.write(name);
        git({"add", "."}, day);
        git({"commit", "-m", "a"}, day);
    }
    EXPECT_EQ(project_date(folder.path(), {}), "2021-03-04");
    EXPECT_EQ(project_date(folder.path(), {folder.path("r.txt")}), "2022-01-02");
    EXPECT_EQ(project_date(folder.path("m"), {}), "");
}

}  // namespace
}  // namespace cudafit::sources
