set(LEMNI_DESIGN_CACHE "${PROJECT_BINARY_DIR}/designs" CACHE PATH "Where compiled RTL is kept")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ${PROJECT_SOURCE_DIR}/rtl/gen/*.cpp)
lemni_private_library(lemni_flow ${sources})
find_package(nlohmann_json REQUIRED)
target_link_libraries(lemni_flow PUBLIC lemni_os nlohmann_json::nlohmann_json)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(lemni_flow SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

file(STRINGS ${verilator_root}/include/verilated_config.h version REGEX "VERILATOR_VERSION \"")
string(REGEX MATCH "[0-9]+\\.[0-9]+" verilator_version "${version}")
set_property(SOURCE design/toolchain.cpp PROPERTY COMPILE_DEFINITIONS
             LEMNI_VERILATOR_VERSION="${verilator_version}"
             LEMNI_DESIGN_CACHE="${LEMNI_DESIGN_CACHE}"
             LEMNI_VERILATOR_ROOT="${verilator_root}"
             LEMNI_CXX_COMPILER="${CMAKE_CXX_COMPILER}")
