#include "io/link.h"

#include "base/util.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { WATCH_MILLISECONDS = 250 };

static struct pollfd watched;

// A thread of its own, since the rest may be listing a slow disk or be stuck in a driver. A fork of
// the parent could keep the socket open, hence the second test. Nothing is left to clean up.
static void *watch_parent(void *unused) {
    pid_t parent = getppid();
    while (poll(&watched, 1, WATCH_MILLISECONDS) <= 0 && getppid() == parent) {
    }
    _exit(0);
    return unused;
}

bool link_open(Link *link, int socket, Error *error) {
    *link = (Link){socket, .descriptors = {-1, -1}};
    if (send(socket, "", 0, 0) != 0)
        return REFUSE(error, "this command is for gpuprep.Loader, which gives it a socket");
    watched = (struct pollfd){.fd = socket, .events = POLLRDHUP};
    pthread_t watcher;
    return (pthread_create(&watcher, NULL, watch_parent, NULL) == 0 &&
            pthread_detach(watcher) == 0) ||
           FAIL(error, "cannot start a thread");
}

void link_close(Link *link) {
    text_free(&link->outgoing);
    text_free(&link->incoming);
}

static void forget(Text *text, size_t *used) {
    if (!*used || *used < text->length / 2) // moving sooner would copy a long line again and again
        return;
    memmove(text->bytes, text->bytes + *used, (text->length -= *used) + 1);
    *used = 0;
}

static void receive(Link *link) {
    char bytes[16 * KIB];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof link->descriptors)];
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, sizeof bytes},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t count = recvmsg(link->socket, &message, MSG_DONTWAIT);
    if (count <= 0)
        return;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (rights)
        memcpy(link->descriptors, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
    forget(&link->incoming, &link->taken);
    text_add_bytes(&link->incoming, bytes, (size_t)count);
}

void link_exchange(Link *link, int milliseconds) {
    size_t unsent = link->outgoing.length - link->sent;
    struct pollfd socket = {.fd = link->socket, .events = POLLIN | (unsent ? POLLOUT : 0)};
    if (poll(&socket, 1, milliseconds) <= 0)
        return;
    if (socket.revents & POLLIN)
        receive(link);
    if (socket.revents & POLLOUT) {
        ssize_t count = send(link->socket, link->outgoing.bytes + link->sent, unsent, MSG_DONTWAIT);
        link->sent += (size_t)MAX(count, 0);
        forget(&link->outgoing, &link->sent);
    }
}

bool link_has_line(const Link *link) {
    return link->incoming.length && strchr(link->incoming.bytes + link->taken, '\n');
}

const char *link_take_line(Link *link) {
    if (!link_has_line(link))
        return NULL;
    char *line = link->incoming.bytes + link->taken, *end = line + strcspn(line, "\n");
    *end = '\0';
    link->taken += (size_t)(end - line) + 1;
    return line;
}
