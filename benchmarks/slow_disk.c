/* Preloaded, this makes the files under $SLOW_FOLDER behave as on a network disk with no cache: each access takes
   50 ms, and for as long as the file $SLOW_GONE exists, none returns. network.py compiles it. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void reach(const char *path) {
    const char *folder = getenv("SLOW_FOLDER");
    if (!folder || !path || strncmp(path, folder, strlen(folder))) return;
    do usleep(50000);
    while (syscall(SYS_faccessat, AT_FDCWD, getenv("SLOW_GONE"), F_OK) == 0);
}

static void reach_open(int file) {
    char link[40], path[4096] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) > 0) reach(path);
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define OPEN(name) \
    int name(const char *path, int flags, ...) { \
        va_list rest; \
        va_start(rest, flags); \
        int mode = va_arg(rest, int); \
        va_end(rest); \
        reach(path); \
        return REAL(name)(path, flags, mode); \
    }
OPEN(open)
OPEN(open64)
int stat64(const char *path, struct stat64 *out) { reach(path); return REAL(stat64)(path, out); }
int lstat64(const char *path, struct stat64 *out) { reach(path); return REAL(lstat64)(path, out); }
int fstat64(int file, struct stat64 *out) { reach_open(file); return REAL(fstat64)(file, out); }
DIR *opendir(const char *path) { reach(path); return REAL(opendir)(path); }

ssize_t read(int file, void *into, size_t size) {
    reach_open(file);
    return syscall(SYS_read, file, into, size);
}

ssize_t pread64(int file, void *into, size_t size, off64_t at) {
    reach_open(file);
    return syscall(SYS_pread64, file, into, size, at);
}
