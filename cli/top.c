/* pvmlb top: the hosts, the tasks and the latest decisions, in three panes. */
#include "cli/client.h"
#include "cli/table.h"
#include "wire/control.h"

#include <langinfo.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

#define NCURSES_WIDECHAR 1
#include <curses.h>

#define REFRESH_S 1.0
#define HISTORY_S 30.0

enum pane { PANE_HOSTS, PANE_TASKS, PANE_LOG, PANES };
enum { HISTORY_LETTERS = 15, LOGGED_ENTRIES = 200 };

struct view {
    struct table tables[PANES];
    long first_rows[PANES]; /* by how many rows each is scrolled */
    int heights[PANES];
    enum pane focus;
    struct error trouble;
};

/* The peak of each stretch of time, on a scale up to twice the host's Lmax. */
static json_t *sparkline(const json_t *loads, double lmax)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const marks[] = {" ", "_", ".", ",", "-", "=", "+", "*", "#"};
    const char *const *letters = strcmp(nl_langinfo(CODESET), "UTF-8") == 0 ? blocks : marks;
    char text[4 * HISTORY_LETTERS] = "";
    char *end = text;
    size_t count = json_array_size(loads);
    for (size_t letter = 0; letter < HISTORY_LETTERS; letter++) {
        int level = 0;
        for (size_t i = count * letter / HISTORY_LETTERS; i < howmany(count * (letter + 1), HISTORY_LETTERS);
             i++)
            if (json_is_number(json_array_get(loads, i)))
                level = MAX(level, 1 + (int)fmin(7, round(3.5 * json_number_value(json_array_get(loads, i)) /
                                                          100 / fmax(1, lmax))));
        end = stpcpy(end, letters[level]);
    }
    return json_string(text);
}

static void add_histories(json_t *hosts, const json_t *curves)
{
    json_t *by_name = json_object();
    for (size_t i = 0; i < json_array_size(curves); i++)
        json_object_set(by_name, text_of(json_array_get(curves, i), "name"),
                        json_object_get(json_array_get(curves, i), "load"));
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        json_t *host = json_array_get(hosts, i);
        json_object_set_new(
            host, "history",
            sparkline(json_object_get(by_name, text_of(host, "name")), number_of(host, "lmax")));
    }
    json_decref(by_name);
}

static struct table tabulate_log(const json_t *entries)
{
    char heading[256];
    json_t *lines = json_array();
    log_format(NULL, heading, sizeof heading);
    for (size_t i = json_array_size(entries); i > 0; i--) {
        char text[2048];
        log_format(json_array_get(entries, i - 1), text, sizeof text);
        json_array_append_new(lines, json_pack("{s:o?}", heading, json_string(text)));
    }
    struct table table = table_create(lines, (const char *const[]){heading, NULL}, 0, true);
    json_decref(lines);
    return table;
}

static void fetch(struct view *view)
{
    static const char *const host_keys[] = {"name", "cpus",  "load",  "forecast", "lmin",
                                            "lmax", "state", "tasks", "history",  NULL};
    static const char *const task_keys[] = {"tid", "name", "home", "host", "moves", "policy", "reason", NULL};
    *view->trouble.text = '\0';
    json_t *log =
        control_call("log", json_pack("{s:i}", "most", LOGGED_ENTRIES), LISTING_PATIENCE_S, &view->trouble);
    json_t *status = log ? control_call("status", json_object(), LISTING_PATIENCE_S, &view->trouble) : NULL;
    json_t *loads =
        log ? control_call("loads", json_pack("{s:f}", "since", number_of(log, "now") - HISTORY_S),
                           LISTING_PATIENCE_S, &view->trouble)
            : NULL;
    /* Not by list_tasks, which may enrol in PVM and be seen there. */
    json_t *tasks = log ? ask_for_tasks(&view->trouble) : NULL;
    add_histories(json_object_get(status, "hosts"), json_object_get(loads, "hosts"));
    for (int pane = 0; pane < PANES; pane++)
        table_destroy(&view->tables[pane]);
    view->tables[PANE_HOSTS] = table_create(json_object_get(status, "hosts"), host_keys, 2, true);
    view->tables[PANE_TASKS] = table_create(json_object_get(tasks, "tasks"), task_keys, 2, true);
    view->tables[PANE_LOG] = tabulate_log(json_object_get(log, "entries"));
    json_decref(tasks);
    json_decref(loads);
    json_decref(status);
    json_decref(log);
}

/* Cut off at the right edge. */
static void put(const char *text, enum colour colour)
{
    wchar_t letter = 0;
    attron(COLOR_PAIR(colour));
    for (int length = 0; *text; text += MAX(length, 1)) {
        if ((length = mbtowc(&letter, text, MB_CUR_MAX)) < 0)
            letter = L'?';
        if (getcurx(stdscr) + wcwidth(letter) >= COLS)
            break;
        addnwstr(&letter, 1);
    }
    attroff(COLOR_PAIR(colour));
}

/* Lines go in turn to the panes that still have rows to show. */
static void share_out(struct view *view, int left)
{
    memset(view->heights, 0, sizeof view->heights);
    for (int before = -1; left > 0 && left != before;) {
        before = left;
        for (int turn = 0; turn <= PANES && left > 0; turn++) {
            int pane = turn < PANES ? turn : (int)view->focus;
            bool wants = (size_t)view->heights[pane] < view->tables[pane].row_count;
            view->heights[pane] += wants;
            left -= wants;
        }
    }
}

static void draw_pane(struct view *view, enum pane pane, int top)
{
    const struct table *table = &view->tables[pane];
    long last_start = (long)table->row_count - view->heights[pane];
    long first = view->first_rows[pane] = MAX(0, MIN(view->first_rows[pane], last_start));
    for (int line = 0; line < view->heights[pane]; line++) {
        move(top + line, 0);
        table_put_row(table, line == 0 ? 0 : (size_t)(first + line), put);
    }
    if (view->heights[pane] > 0)
        mvchgat(top, 0, -1, pane == view->focus ? A_REVERSE : A_BOLD | A_UNDERLINE, 0, NULL);
}

static void draw(struct view *view)
{
    static const char *const nouns[] = {"hosts", "tasks", "decisions"};
    erase();
    share_out(view, LINES - PANES);
    for (int pane = 0, top = 1; pane < PANES; top += view->heights[pane++] + 1)
        draw_pane(view, pane, top);
    move(0, 0);
    for (int pane = 0; pane < PANES && !*view->trouble.text; pane++) {
        size_t count = view->tables[pane].row_count - 1;
        char *text = (size_t)view->heights[pane] > count
                         ? format_text("%zu %s  ", count, nouns[pane])
                         : format_text("%ld-%ld/%zu %s  ", view->first_rows[pane] + 1,
                                       view->first_rows[pane] + view->heights[pane] - 1, count, nouns[pane]);
        put(text, COLOUR_NONE);
        free(text);
    }
    put(*view->trouble.text ? view->trouble.text : "[Tab] [arrows] [q]",
        *view->trouble.text ? COLOUR_RED : COLOUR_NONE);
    refresh();
}

static void obey(struct view *view, int key)
{
    long *first = &view->first_rows[view->focus];
    long page = MAX(1, view->heights[view->focus] - 1);
    *first += (key == KEY_DOWN || key == 'j') - (key == KEY_UP || key == 'k');
    *first += page * ((key == KEY_NPAGE || key == ' ') - (key == KEY_PPAGE));
    *first = key == KEY_HOME ? 0 : key == KEY_END ? (long)view->tables[view->focus].row_count : *first;
    view->focus = (view->focus + (key == '\t')) % PANES;
}

int command_top(const struct options *options)
{
    (void)options;
    struct view view = {0};
    if (!isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO))
        return complain(1, "top needs a terminal; `pvmlb status`, `ps` and `log` print the same");
    fetch(&view);
    if (*view.trouble.text)
        return complain(1, "%s", view.trouble.text);
    if (!newterm(NULL, stdout, stdin))
        return complain(1, "this terminal is unknown; set TERM");
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    if (colour_is_wanted() && start_color() == OK && use_default_colors() == OK)
        for (int colour = COLOUR_RED; colour <= COLOUR_BLUE; colour++)
            init_pair((short)colour, (short)colour, -1);
    double fetched_s = monotonic_s();
    for (int key = 0; key != 'q' && key != 'Q' && isatty(STDIN_FILENO); key = getch()) {
        if (monotonic_s() - fetched_s >= REFRESH_S) {
            fetch(&view);
            fetched_s = monotonic_s();
        }
        obey(&view, key);
        draw(&view);
        timeout(1 + (int)(1000 * fmax(0, fetched_s + REFRESH_S - monotonic_s())));
    }
    endwin();
    return 0;
}
