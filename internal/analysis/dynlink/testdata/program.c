/* Usage: program CALLER NAME. Has one of the generated images open NAME, then
   prints what is loaded. With no arguments, says whether it runs in secure mode. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

int main(int argc, char **argv) {
	if (argc < 3) {
		puts(getauxval(AT_SECURE) ? "secure" : "ordinary");
		return 0;
	}
	struct link_map *generated[64] = {_r_debug.r_map}, *map;
	int count = 1;
	for (map = _r_debug.r_map; map; map = map->l_next)
		if (strstr(map->l_name, "/libg") && !strstr(map->l_name, "/libgcc"))
			generated[count++] = map;

	int caller = atoi(argv[1]) % count, opened;
	if (caller == 0) {
		opened = dlopen(argv[2], RTLD_NOW) != NULL;
	} else {
		void *handle = dlopen(generated[caller]->l_name, RTLD_NOW | RTLD_NOLOAD);
		int (*open_from_there)(const char *) = dlsym(handle, "open_from_here");
		opened = open_from_there(argv[2]);
	}
	if (!opened)
		puts("open failed");
	for (map = _r_debug.r_map; map; map = map->l_next)
		if (strchr(map->l_name, '/'))
			puts(map->l_name);
	return 0;
}
