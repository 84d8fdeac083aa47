/* Throws exceptions in two threads for half a second, while a timer's signals interrupt them. */
#include <csignal>
#include <ctime>
#include <stdexcept>
#include <string>
#include <sys/time.h>
#include <thread>

static volatile long sink;

__attribute__((noinline)) void on_timer(int)
{
	for (int i = 0; i < 100000; i++)
		sink = sink + i;
}

__attribute__((noinline)) size_t dive(int levels)
{
	std::string guard(40, 'x');

	if (!levels)
		throw std::runtime_error(guard);
	return dive(levels - 1) + guard.size();
}

static void keep_throwing()
{
	while (clock() < CLOCKS_PER_SEC / 2) {
		try {
			sink = dive(8);
		} catch (const std::exception &error) {
			sink = *error.what();
		}
	}
}

int main()
{
	const itimerval every_millisecond = { { 0, 1000 }, { 0, 1000 } };

	signal(SIGALRM, on_timer);
	setitimer(ITIMER_REAL, &every_millisecond, nullptr);
	std::thread other(keep_throwing);

	keep_throwing();
	other.join();
}
