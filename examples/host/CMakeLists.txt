cmake_minimum_required(VERSION 3.25)
project(host LANGUAGES C)

find_package(tarry 0.1 REQUIRED)

add_executable(host host.c)
target_link_libraries(host PRIVATE tarry::tarry)

add_executable(host_static host.c)
target_link_libraries(host_static PRIVATE tarry::tarry_static)
