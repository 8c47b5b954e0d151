// Catch2 2.13 is a single header, whose `main` is compiled here. Version 3 brings its own library.
#if !__has_include(<catch2/catch_all.hpp>)
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
#endif
