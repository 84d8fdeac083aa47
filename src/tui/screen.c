#include "tui/screen.h"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "base/file.h"
#include "base/loop.h"
#include "base/optional.h"
#include "tui/rescue.h"
#include "tui/terminal.h"

/* Last, as it makes macros of ordinary names. */
#include <term.h>

/* clang-format off */
#define CURSES_FUNCTIONS(X) \
	X(setupterm) X(tigetstr) X(tputs) X(set_curterm) X(del_curterm) X(newterm) X(delscreen) \
	X(endwin) X(newwin) X(wresize) X(resize_term) X(cbreak) X(noecho) X(keypad) X(nodelay) \
	X(curs_set) X(set_escdelay) X(typeahead) X(has_colors) X(start_color) X(use_default_colors) \
	X(init_pair) X(werase) X(wattr_set) X(mvwaddnwstr) X(clearok) X(wrefresh) X(wget_wch)
/* clang-format on */

enum {
	ESCAPE_DELAY_MS = 50,
	CONTROL_L = '\f'
};

struct screen {
#define MEMBER(name) __typeof__(name) *name;
	CURSES_FUNCTIONS(MEMBER)
	SCREEN *terminal;
	WINDOW *window;
	int width, height;
	bool in_colour, is_over;
	struct loop loop;
};

static const struct {
	attr_t plain, coloured;
	short colour; /* 0 for the terminal's own */
} looks[LOOK_COUNT] = {
	[LOOK_BAR] = { A_REVERSE, A_REVERSE, COLOR_CYAN },
	[LOOK_STRONG] = { A_BOLD, A_BOLD },
	[LOOK_FAINT] = { A_DIM, A_DIM },
	[LOOK_HOT] = { A_BOLD, A_NORMAL, COLOR_RED },
	[LOOK_WARM] = { A_NORMAL, A_NORMAL, COLOR_GREEN },
	[LOOK_WARNING] = { A_BOLD, A_BOLD, COLOR_YELLOW },
	[LOOK_ACCENT] = { A_NORMAL, A_NORMAL, COLOR_CYAN },
	[LOOK_CHOSEN] = { A_REVERSE, A_REVERSE },
};

/* What undoes the browser's changes, for a signal handler, in which endwin() is not safe. */
static struct {
	struct termios settings;
	char codes[256];
	size_t size;
} before;

static int keep_code(int byte)
{
	if (before.size < sizeof(before.codes))
		before.codes[before.size++] = (char)byte;
	return byte;
}

static void remember_terminal(const struct screen *screen)
{
	static const char *const capabilities[] = { "sgr0", "op", "cnorm", "rmkx", "rmcup" };

	/* In the background it stops here, as the settings are the shell's. */
	tcdrain(STDOUT_FILENO);
	tcgetattr(STDOUT_FILENO, &before.settings);
	before.size = 0;
	for (size_t i = 0; i < COUNT_OF(capabilities); i++)
		screen->tputs(screen->tigetstr(capabilities[i]) ?: "", 1, keep_code);
}

static void restore_terminal(void)
{
	fd_write_all(STDOUT_FILENO, before.codes, before.size);
	if (!terminal_has_other_job(STDOUT_FILENO))
		tcsetattr(STDOUT_FILENO, TCSANOW, &before.settings);
}

static struct perch_error *load_curses(struct screen *screen)
{
	void *library = optional_open(OPTIONAL_NCURSES);
	bool is_whole = true;

#define LOAD(name) is_whole &= (screen->name = OPTIONAL_FUNCTION(library, name)) != NULL;
	CURSES_FUNCTIONS(LOAD)
	return is_whole ? NULL : optional_missing(OPTIONAL_NCURSES, "the browser");
}

static struct perch_error *check_terminal(const struct screen *screen)
{
	bool is_usable = false;
	int status;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return error_new(NULL, "the browser needs a terminal on standard input and output");
	if (screen->setupterm(NULL, STDOUT_FILENO, &status) == OK) {
		is_usable = screen->tigetstr("cup");
		remember_terminal(screen);
		screen->del_curterm(screen->set_curterm(NULL));
	}
	return is_usable ? NULL
			 : error_new("try TERM=xterm", "the browser cannot draw with TERM='%s'",
				     getenv("TERM") ?: "");
}

static void do_nothing(int signal_number UNUSED)
{
}

static void set_handlers(const sigset_t *signals, void (*handler)(int))
{
	for (int number = 1; number < NSIG; number++)
		if (sigismember(signals, number) == 1)
			signal(number, handler);
}

/* Their handlers never run: they keep ncurses from installing its own. */
static struct perch_error *take_signals(struct screen *screen)
{
	const int caught[] = { loop_unless_ignored(SIGINT), loop_unless_ignored(SIGTSTP),
			       loop_unless_ignored(SIGCONT), loop_unless_ignored(SIGWINCH) };

	TRY(loop_catch_signals(&screen->loop, caught, COUNT_OF(caught)));
	set_handlers(&screen->loop.signals, do_nothing);
	return NULL;
}

static void start_colours(struct screen *screen)
{
	screen->in_colour = screen->has_colors() && screen->start_color() == OK &&
			    screen->use_default_colors() == OK;
	for (int i = 1; screen->in_colour && i < LOOK_COUNT; i++)
		screen->init_pair((short)i, (short)(looks[i].colour ?: -1), -1);
}

static void measure(struct screen *screen)
{
	struct winsize size = {};

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	screen->width = size.ws_col ?: 80;
	screen->height = size.ws_row ?: 24;
	screen->resize_term(screen->height, screen->width);
	screen->wresize(screen->window, screen->height, screen->width);
	screen->werase(screen->window);
	screen->clearok(screen->window, true);
}

struct perch_error *screen_open(bool in_colour, struct screen **opened)
{
	AUTO(screen_release) struct screen *screen = NEED(calloc(1, sizeof(*screen)));

	TRY(load_curses(screen));
	TRY(check_terminal(screen));
	TRY(take_signals(screen));
	rescue_set(restore_terminal);
	setlocale(LC_CTYPE, "");
	screen->terminal = NEED(screen->newterm(NULL, stdout, stdin));
	screen->window = NEED(screen->newwin(0, 0, 0, 0));
	screen->cbreak();
	screen->noecho();
	screen->curs_set(0);
	screen->typeahead(-1);
	screen->set_escdelay(ESCAPE_DELAY_MS);
	screen->keypad(screen->window, true);
	screen->nodelay(screen->window, true);
	if (in_colour)
		start_colours(screen);
	measure(screen);
	*opened = TAKE(screen);
	return NULL;
}

void screen_close(struct screen *screen)
{
	if (screen->terminal) {
		screen->endwin();
		screen->delscreen(screen->terminal);
	}
	rescue_set(NULL);
	set_handlers(&screen->loop.signals, SIG_DFL);
	loop_pause_signals(&screen->loop, true); /* so that a late Ctrl-C is not discarded */
	loop_release(&screen->loop);
	free(screen);
}

int screen_width(const struct screen *screen)
{
	return screen->width;
}

int screen_height(const struct screen *screen)
{
	return screen->height;
}

void screen_erase(struct screen *screen)
{
	screen->werase(screen->window);
}

void screen_put(struct screen *screen, int y, int x, enum look look, wchar_t character)
{
	bool in_colour = screen->in_colour;

	screen->wattr_set(screen->window, in_colour ? looks[look].coloured : looks[look].plain,
			  (short)(in_colour && looks[look].colour ? look : 0), NULL);
	screen->mvwaddnwstr(screen->window, y, x, &character, 1);
}

void screen_show(struct screen *screen)
{
	screen->wrefresh(screen->window);
}

/* Until it is in the foreground again, a signal may simply kill: there is nothing to restore. */
static void suspend(struct screen *screen)
{
	screen->endwin();
	rescue_set(NULL);
	set_handlers(&screen->loop.signals, SIG_DFL);
	loop_pause_signals(&screen->loop, true);
	raise(SIGTSTP);
	/* In the background it stops here, as the settings are the shell's. */
	tcdrain(STDOUT_FILENO);
	loop_pause_signals(&screen->loop, false);
	set_handlers(&screen->loop.signals, do_nothing);
	rescue_set(restore_terminal);
}

static bool heed_signals(struct screen *screen)
{
	bool has_any = false;

	for (struct loop_signal caught; loop_next_signal(&screen->loop, &caught); has_any = true) {
		if (caught.number == SIGTSTP)
			suspend(screen);
		/* After SIGSTOP: the next refresh takes the terminal back. */
		if (caught.number == SIGCONT)
			screen->endwin();
		screen->is_over |= caught.number == SIGINT;
		measure(screen);
	}
	return has_any;
}

static int translate(wint_t code)
{
	static const int keys[][2] = {
		{ KEY_UP, PRESS_UP },	      { KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },     { KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP }, { KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },     { KEY_END, PRESS_END },
		{ KEY_BTAB, PRESS_BACK_TAB }, { KEY_F(1), PRESS_HELP },
		{ KEY_ENTER, PRESS_ENTER },   { KEY_BACKSPACE, PRESS_BACKSPACE },
	};

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (keys[i][0] == (int)code)
			return keys[i][1];
	return PRESS_NOTHING;
}

static bool take_key(struct screen *screen, int *key)
{
	wint_t code;
	int kind = screen->wget_wch(screen->window, &code);

	if (kind == ERR)
		return false;
	*key = kind == KEY_CODE_YES ? translate(code) : code == '\b' ? PRESS_BACKSPACE : (int)code;
	if (*key == CONTROL_L)
		measure(screen);
	return true;
}

int screen_wait(struct screen *screen, int timeout_ms)
{
	int key = PRESS_NOTHING;

	if (screen->is_over)
		return PRESS_QUIT;
	screen_show(screen);
	if (take_key(screen, &key)) /* ncurses may have read ahead */
		return key;
	/* The loop has room for one descriptor, and a wait that fails is tried again. */
	error_free(loop_add(&screen->loop, STDIN_FILENO, POLLIN)
			   ?: loop_wait(&screen->loop, loop_deadline_in(timeout_ms)));

	int input = heed_signals(screen) ? 0 : loop_events(&screen->loop, STDIN_FILENO);

	if (input & ~POLLIN)
		screen->is_over = true;
	else if (input)
		take_key(screen, &key);
	return screen->is_over ? PRESS_QUIT : key;
}
