#if __GNUC__ > 99
#error -- unsupported GNU version!
#endif
#if _MSC_VER < 1910 || _MSC_VER >= 1940
#error -- unsupported Microsoft Visual Studio version!
#endif
