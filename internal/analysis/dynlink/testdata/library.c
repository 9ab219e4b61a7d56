#include <dlfcn.h>

/* ld.so searches as the image that calls dlopen, so this must not be a tail call. */
int open_from_here(const char *name) { return dlopen(name, RTLD_NOW) != 0; }
