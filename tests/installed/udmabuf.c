/* Preloaded, this lets libcamera's virtual camera run on a kernel with no /dev/udmabuf.
 * That device turns a memfd into a DMA buffer, and with no hardware the memfd itself will do. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/udmabuf.h>

int ioctl(int device, unsigned long request, void *argument)
{
    if ((unsigned)request == UDMABUF_CREATE)
        return fcntl(((struct udmabuf_create *)argument)->memfd, F_DUPFD_CLOEXEC, 0);
    if ((unsigned)request == DMA_BUF_IOCTL_SYNC)
        return 0;
    int (*real)(int, unsigned long, void *) = dlsym(RTLD_NEXT, "ioctl");
    return real(device, request, argument);
}
