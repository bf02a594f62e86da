#include <gtest/gtest.h>

#include "sources/toolkits/toolkits.hpp"

namespace cudafit::sources {
namespace {

TEST(HostConfig, ReadsBothKindsOfComparison) {
    const CompilerLimits limits = parse_host_config(
        "#if (__GRCO_CLANG_COMPILER__ == 1) && (__clang_major__ > 30)\r\n#error a\r\n#endif\r\n"
        "#if __GNUC__ > 12\r\n\r\n#error b\r\n#endif /* __GNUC__ > 99 */\r\n"
        "#if (__clang_major__ >=  16) || (__clang_major__ < 3)\r\n#error c\r\n#endif\r\n"
        "#if _MSC_VER < 1910 || _MSC_VER >= 1940\r\n#error d\r\n#elif _MSC_VER >= 1910\r\n#pragma "
        "message()\r\n#endif\r\n"
        "#if _MSC_VER >= 1500\r\n#define X\r\n#endif\r\n");
    EXPECT_EQ(limits.max_gcc, Version{12});
    EXPECT_EQ(limits.max_clang, Version{15});
    EXPECT_EQ(limits.min_msvc, 1910);
    EXPECT_EQ(limits.max_msvc, 1939);
}

TEST(HostConfig, OldToolkitsLimitTheMinorVersion) {
    const auto limits =
        parse_host_config("#if __GNUC__ > 4 || (__GNUC__ == 4 && __GNUC_MINOR__ > 9)\n#error\n#endif\n");
    EXPECT_EQ(limits.max_gcc, (Version{4, 9}));
}

TEST(HostConfig, AnErrorCommentedOutIsNoLimit) {
    EXPECT_FALSE(parse_host_config("#if __GNUC__ > 8\n//#error no\n#endif\n#error unrelated\n").max_gcc);
}

}  // namespace
}  // namespace cudafit::sources
