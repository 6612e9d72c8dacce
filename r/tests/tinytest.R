tinytest::test_package("electio")
