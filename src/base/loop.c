#include "base/loop.h"

#include <errno.h>
#include <sys/signalfd.h>

#include "base/clock.h"

struct perch_error *loop_catch_signals(struct loop *loop, const int *numbers, size_t count)
{
	if (loop->catches_signals)
		return NULL;
	TRY(vec_reserve(&loop->added, 2));
	TRY(vec_reserve(&loop->polled, 2));
	sigemptyset(&loop->signals);
	for (size_t i = 0; i < count; i++)
		if (numbers[i])
			sigaddset(&loop->signals, numbers[i]);
	loop->signal_fd = signalfd(-1, &loop->signals, SFD_NONBLOCK | SFD_CLOEXEC);
	if (loop->signal_fd < 0)
		return error_os(errno, NULL, "cannot watch for signals");
	pthread_sigmask(SIG_BLOCK, &loop->signals, &loop->old_mask);
	loop->catches_signals = true;
	return NULL;
}

int loop_unless_ignored(int number)
{
	struct sigaction action;

	return sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN ? number : 0;
}

void loop_pause_signals(struct loop *loop, bool is_paused)
{
	if (loop->catches_signals && is_paused)
		pthread_sigmask(SIG_SETMASK, &loop->old_mask, NULL);
	else if (loop->catches_signals)
		pthread_sigmask(SIG_BLOCK, &loop->signals, NULL);
}

bool loop_next_signal(struct loop *loop, struct loop_signal *signal)
{
	struct signalfd_siginfo info;

	if (!loop->has_pending_signals || read(loop->signal_fd, &info, sizeof(info)) <= 0) {
		loop->has_pending_signals = false;
		return false;
	}
	*signal = (struct loop_signal){ .number = (int)info.ssi_signo,
					.is_from_terminal = info.ssi_code == SI_KERNEL };
	return true;
}

void loop_release(struct loop *loop)
{
	if (loop->catches_signals) {
		struct signalfd_siginfo late;

		while (read(loop->signal_fd, &late, sizeof(late)) > 0)
			continue;
		close(loop->signal_fd);
		loop_pause_signals(loop, true);
	}
	vec_release(&loop->added);
	vec_release(&loop->polled);
	*loop = (struct loop){};
}

struct perch_error *loop_add(struct loop *loop, int fd, short events)
{
	return vec_push(&loop->added, (struct pollfd){ .fd = fd, .events = events });
}

uint64_t loop_deadline_in(int64_t timeout_ms)
{
	return timeout_ms < 0 ? LOOP_NEVER : clock_ns(CLOCK_MONOTONIC) + timeout_ms * NS_PER_MS;
}

struct perch_error *loop_wait(struct loop *loop, uint64_t deadline_ns)
{
	if (loop->catches_signals)
		TRY(loop_add(loop, loop->signal_fd, POLLIN));

	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	uint64_t left_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
	struct timespec left = { .tv_sec = left_ns / NS_PER_SEC, .tv_nsec = left_ns % NS_PER_SEC };
	loop_fds fds = loop->added;

	loop->added = loop->polled;
	loop->added.count = 0;
	loop->polled = fds;
	if (ppoll(fds.items, fds.count, deadline_ns == LOOP_NEVER ? NULL : &left, NULL) < 0 &&
	    errno != EINTR)
		return error_os(errno, NULL, "cannot wait");
	loop->has_pending_signals = loop->catches_signals && fds.items[fds.count - 1].revents;
	return NULL;
}

short loop_events(const struct loop *loop, int fd)
{
	vec_for_each(polled, &loop->polled)
		if (polled->fd == fd)
			return polled->revents;
	return 0;
}

bool loop_wait_for_input(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, timeout_ms) > 0;
}

void loop_sleep(int timeout_ms)
{
	poll(NULL, 0, timeout_ms);
}
