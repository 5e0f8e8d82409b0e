#include "cli/console.h"

#include "base/util.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { WIDEST_BAR = 30 };

static const double REDRAW_SECONDS = 0.1;

static struct {
    double began, drawn_at;
    atomic_bool visible; // the thread that waits for signals speaks too
} bar;

void console_say(const char *format, ...) {
    Text message = {0}, line = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    text_add_printable(&line, message.bytes);
    fprintf(stderr, "%sgpuprep: %s\n", bar.visible ? ERASE_LINE : "", line.bytes);
    bar.visible = false;
    text_free(&line);
    text_free(&message);
}

static void describe_progress(Text *text, size_t done, size_t total, double seconds) {
    text_add_count(text, done);
    text_add(text, "/");
    text_add_count(text, total);
    if (!done || seconds < REDRAW_SECONDS)
        return;
    double rate = (double)done / seconds;
    size_t left = (size_t)((double)(total - done) / rate + 0.5);
    text_add(text, "  ");
    text_add_count(text, (size_t)(rate + 0.5));
    text_printf(text, " img/s  %zu:%02zu left", left / 60, left % 60);
}

void console_show_progress(size_t done, size_t total) {
    double now = seconds_now();
    if (!bar.began)
        bar.began = now;
    if (now - bar.drawn_at < REDRAW_SECONDS)
        return;
    bar.drawn_at = now;
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0) // not a terminal
        return;
    Text figures = {0}, line = {0};
    describe_progress(&figures, done, total, now - bar.began);
    int columns = window.ws_col ? window.ws_col : 80;
    int width = MAX(MIN(columns - (int)figures.length - 4, WIDEST_BAR), 0);
    text_add(&line, "[");
    for (size_t i = 0; i < (size_t)width; i++)
        text_add(&line, i < (size_t)width * done / total ? "#" : "-");
    text_printf(&line, "] %s", figures.bytes);
    fprintf(stderr, ERASE_LINE "%.*s", columns - 1, line.bytes);
    bar.visible = true;
    text_free(&figures);
    text_free(&line);
}
