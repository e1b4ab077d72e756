file(GLOB sources CONFIGURE_DEPENDS *.cpp)
lemni_private_library(lemni_os ${sources})
target_link_libraries(lemni_os PUBLIC lemni_model)

file(RELATIVE_PATH bin_to_data ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/lemni)
file(RELATIVE_PATH bin_to_private ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/lemni)
set(bin_to_private ${bin_to_private} PARENT_SCOPE)
target_compile_definitions(lemni_os PRIVATE
                           LEMNI_SOURCE_ROOT="${PROJECT_SOURCE_DIR}"
                           LEMNI_BINARY_ROOT="${PROJECT_BINARY_DIR}"
                           LEMNI_BIN_TO_DATA="${bin_to_data}"
                           LEMNI_BIN_TO_PRIVATE="${bin_to_private}")
