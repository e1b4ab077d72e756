file(GLOB_RECURSE sources CONFIGURE_DEPENDS lemni/*.cpp)
add_library(lemni_model STATIC ${sources})
lemni_publish(lemni_model model)
target_include_directories(lemni_model PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/.>)
target_compile_features(lemni_model PUBLIC cxx_std_20)
# Simulators and preloaded libraries link the model into shared objects.
set_target_properties(lemni_model PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(lemni_model PRIVATE -fno-semantic-interposition)
target_link_libraries(lemni_model PUBLIC fmt::fmt hwy::hwy)

# Highway compiles each of these once for each instruction set, by including it again.
list(FILTER sources EXCLUDE REGEX "/(rs_kernels|line_code)\\.cpp$")
lemni_unite_by_folder(lemni_model ${sources})

install(DIRECTORY lemni bindings/lemni DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}
        FILES_MATCHING PATTERN *.hpp PATTERN *.h PATTERN dpi EXCLUDE PATTERN handle.hpp EXCLUDE)
add_subdirectory(bindings)
