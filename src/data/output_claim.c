/* Compares an output with what must not be lost, and locks its name and its file. */
#include "data/output_claim.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"

enum {
	LOCK_TRIES = 3
};

/* Past any file's data, as SMB makes a lock block writes to the bytes that it covers. */
static const off_t first_lock_byte = (off_t)1 << 62;
static const char remedy[] = "choose another name for the output";

/* Closing these drops the locks, so a writer that is killed leaves none behind. */
struct output_claim {
	int folder; /* has locks for names in it, which need not exist yet */
	int file;   /* the one that is there, which may have other names */
};

struct claim_request {
	const char *path;
	enum output_kind kind;
	const struct output_inputs *inputs;
	bool is_descriptor;
};

/*
 * Each @slot is two bytes: one for a sole writer, one for writers that append. A folder can take
 * only read locks, which never conflict, so we set ours and then ask about others. Two processes
 * that do so at once each see the other, hence the tries. A file system without locks gives true.
 */
static bool lock(int fd, uint64_t slot, bool is_shared)
{
	off_t start = first_lock_byte + 2 * (off_t)(slot >> 4);

	for (int i = 0; i < LOCK_TRIES; i++) {
		struct flock ours = { .l_type = F_RDLCK, .l_start = start + is_shared, .l_len = 1 };
		struct flock theirs = { .l_type = F_WRLCK,
					.l_start = start,
					.l_len = 2 - is_shared };

		if (fcntl(fd, F_OFD_SETLK, &ours) < 0 || fcntl(fd, F_OFD_GETLK, &theirs) < 0 ||
		    theirs.l_type == F_UNLCK || theirs.l_start < first_lock_byte)
			return true;
		ours.l_type = F_UNLCK;
		fcntl(fd, F_OFD_SETLK, &ours);
	}
	return false;
}

static struct perch_error *refuse_sharing(const char *path)
{
	return error_new(remedy, "'%s' is already being written, by this or another perch", path);
}

static struct perch_error *lock_name(struct output_claim *claim,
				     const struct claim_request *request, const char *real_path)
{
	const char *name = basename(real_path);

	if (claim->folder < 0) {
		AUTO(memory_release) char *folder = NEED(strndup(real_path, name - real_path));

		claim->folder = open(*folder ? folder : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	}
	return lock(claim->folder, hash_bytes(name, strlen(name)), request->kind == OUTPUT_APPENDS)
		       ? NULL
		       : refuse_sharing(real_path);
}

static bool is_in_folder(const char *folder, const struct stat *file)
{
	AUTO(dir_release) DIR *dir = opendir(folder);
	struct stat other;

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		if (fstatat(dirfd(dir), entry->d_name, &other, 0) == 0 &&
		    is_same_file(file, &other))
			return true;
	return false;
}

static bool names_file(const char *path, const struct stat *file)
{
	struct stat other;

	return path_status(path, STDIN_FILENO, &other) && is_same_file(file, &other);
}

/* The FILE of @FILE, -fFILE or file://FILE; or NULL. */
static const char *path_within(const char *word)
{
	if (word[0] == '-' && word[1] && word[1] != '-')
		return word + 2;
	return text_after(word, "@") ?: text_after(word, "file://");
}

static bool piece_names_file(const char *piece, bool is_at_stake, const struct stat *file)
{
	const char *path = path_within(piece);

	return (is_at_stake || strpbrk(piece, "./")) &&
	       (names_file(piece, file) || (path && names_file(path, file)));
}

/* As in `-o test make test`, a bare word may be no file. It counts only if data is at stake. */
static bool word_names_file(const struct claim_request *request, const char *word,
			    const struct stat *file)
{
	bool is_at_stake = request->kind == OUTPUT_REPLACES;
	const char *separators = is_at_stake ? "=,<>|&;()'\" \t\n" : "=";
	char piece[PATH_MAX];

	if (piece_names_file(word, is_at_stake, file))
		return true;
	/* --input=FILE, or a line for the shell. */
	for (size_t length; *word; word += length + !!word[length]) {
		length = strcspn(word, separators);
		snprintf(piece, sizeof(piece), "%.*s", (int)length, word);
		if (piece_names_file(piece, is_at_stake, file))
			return true;
	}
	return false;
}

static bool lists_names_from(const char *word, const struct stat *file)
{
	static const char scheme[] = "file://";
	char path[PATH_MAX];

	while ((word = strstr(word, scheme))) {
		word += strlen(scheme);
		snprintf(path, sizeof(path), "%.*s", (int)strcspn(word, ","), word);
		if (names_file(path, file))
			return true;
	}
	return false;
}

/* The name by which perch itself reads @file, or the command inherits it; or NULL. */
static const char *find_input(const struct output_inputs *inputs, const struct stat *file)
{
	for (size_t i = 0; i < COUNT_OF(inputs->paths); i++)
		if (inputs->paths[i] &&
		    (names_file(inputs->paths[i], file) || is_in_folder(inputs->paths[i], file)))
			return inputs->paths[i];
	for (char *const *word = inputs->options; word && *word; word++)
		if (lists_names_from(*word, file))
			return *word;
	return names_file("/dev/stdin", file) ? "/dev/stdin" : NULL;
}

/*
 * The word of the command or of a hook that names @file; or NULL. A wildcard gives NAME and then
 * NAME.old, so the words after one that names @newer, if that is given, do not count.
 */
static const char *find_mention(const struct claim_request *request, const struct stat *file,
				const struct stat *newer)
{
	const struct output_inputs *inputs = request->inputs;

	for (size_t i = 0; i < COUNT_OF(inputs->hooks); i++)
		if (inputs->hooks[i] && word_names_file(request, inputs->hooks[i], file))
			return inputs->hooks[i];
	for (char *const *word = inputs->command; word && *word; word++) {
		if (word_names_file(request, *word, file))
			return *word;
		if (newer && names_file(*word, newer))
			break;
	}
	return NULL;
}

/*
 * Fails if @file, called @name, must not be overwritten. It is the output itself or, if @newer
 * gives the output's file, its NAME.old. @fd has it open, unless it cannot be read.
 */
static struct perch_error *protect(const struct claim_request *request, const char *name, int fd,
				   const struct stat *file, const struct stat *newer)
{
	static const char *const nouns[] = {
		[HOLDS_OTHER] = "file",		 [HOLDS_PROGRAM] = "program",
		[HOLDS_RECORDING] = "recording", [HOLDS_ARCHIVE] = "compressed file",
		[HOLDS_COUNTS] = "counts",	 [HOLDS_PAGE] = "page"
	};
	enum contents contents = contents_of(fd);
	bool is_recording = contents == HOLDS_RECORDING || contents == HOLDS_ARCHIVE;
	bool makes_way = request->kind == OUTPUT_RECORDING && !request->is_descriptor;
	/* A command line that worked must work again, over the output that it left. */
	bool is_rerun = makes_way ? contents == HOLDS_RECORDING && !newer
				  : contents != HOLDS_OTHER && contents == request->inputs->result;
	const char *input = find_input(request->inputs, file);

	if (!input && !is_rerun)
		input = find_mention(request, file, contents == HOLDS_RECORDING ? newer : NULL);
	if (input)
		return error_new(remedy,
				 "writing '%s' would destroy the %s '%s', the same file as the "
				 "input '%s'",
				 request->path, nouns[contents], name, input);
	if (contents == HOLDS_PROGRAM || (is_recording && !makes_way))
		return error_new("choose another name for the output, or remove that first",
				 "writing '%s' would destroy the %s '%s'", request->path,
				 nouns[contents], name);
	return NULL;
}

/* Fails if standard output or error goes to @file: what is printed would land in the output. */
static struct perch_error *check_redirections(const struct claim_request *request,
					      const struct stat *file)
{
	bool appends = request->kind == OUTPUT_APPENDS;
	struct stat other;

	if (request->is_descriptor && request->kind != OUTPUT_RECORDING)
		return NULL;
	for (int fd = request->is_descriptor ? STDERR_FILENO : STDOUT_FILENO; fd <= STDERR_FILENO;
	     fd++)
		if (fstat(fd, &other) == 0 && is_same_file(file, &other) &&
		    !(appends && fcntl(fd, F_GETFL) & O_APPEND))
			return error_new("redirect that elsewhere",
					 "the output '%s' is the same file as standard %s",
					 request->path, fd == STDOUT_FILENO ? "output" : "error");
	return NULL;
}

/* Gives -1 if it cannot be read, or is no regular file, which is not opened. */
static struct perch_error *open_existing(const char *path, int *fd)
{
	*fd = -1;
	return error_pass_over(file_open_regular(path, fd));
}

static struct perch_error *claim_file(struct output_claim *claim,
				      const struct claim_request *request, const char *path,
				      const struct stat *file)
{
	bool is_shared = request->kind == OUTPUT_APPENDS ||
			 (request->is_descriptor && request->kind != OUTPUT_RECORDING);

	TRY(open_existing(path, &claim->file));
	if (!lock(claim->file, 0, is_shared))
		return refuse_sharing(request->path);
	if (file->st_size)
		TRY(protect(request, request->path, claim->file, file, NULL));
	return check_redirections(request, file);
}

static struct perch_error *claim_old_name(struct output_claim *claim,
					  const struct claim_request *request,
					  const char *real_path, const struct stat *newer)
{
	AUTO(memory_release) char *path = NEED(path_old(real_path));
	AUTO(fd_release) int fd = -1;
	struct stat file;

	TRY(lock_name(claim, request, path));
	if (stat(path, &file) < 0)
		return NULL;
	if (S_ISDIR(file.st_mode))
		return error_os(EISDIR, "move it away, or choose another name for the output",
				"cannot keep the older '%s' as '%s'", request->path, path);
	TRY(open_existing(path, &fd));
	TRY(protect(request, path, fd, &file, newer));
	return check_redirections(request, &file);
}

static struct perch_error *claim_path(struct output_claim *claim,
				      const struct claim_request *request)
{
	AUTO(memory_release) char *path = path_follow(request->path);
	bool is_recording = request->kind == OUTPUT_RECORDING;
	struct stat file;

	if (!path) /* whoever opens it tells why it cannot be written */
		return errno == ENOMEM ? error_no_memory() : NULL;
	/* Writers may share /dev/null, and a FIFO unless it carries a stream. */
	if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
		return is_recording && S_ISFIFO(file.st_mode) ? lock_name(claim, request, path)
							      : NULL;
	TRY(lock_name(claim, request, path));
	if (stat(path, &file) < 0) /* again: until the lock, another could have made it */
		return NULL;
	TRY(claim_file(claim, request, path, &file));
	return is_recording && file.st_size ? claim_old_name(claim, request, path, &file) : NULL;
}

static struct perch_error *claim_descriptor(struct output_claim *claim,
					    const struct claim_request *request, int fd)
{
	struct stat file;
	char path[32];

	if (fstat(fd, &file) < 0 || !S_ISREG(file.st_mode))
		return NULL;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return claim_file(claim, request, path, &file);
}

struct perch_error *output_claim_take(const char *path, enum output_kind kind,
				      const struct output_inputs *inputs,
				      struct output_claim **claim)
{
	AUTO(output_claim_release) struct output_claim *made = NEED(malloc(sizeof(*made)));
	int fd = path_descriptor(path, STDOUT_FILENO);
	const struct claim_request request = { .path = fd == STDOUT_FILENO ? "/dev/stdout" : path,
					       .kind = kind,
					       .inputs = inputs,
					       .is_descriptor = fd >= 0 };

	*made = (struct output_claim){ .folder = -1, .file = -1 };
	TRY(fd >= 0 ? claim_descriptor(made, &request, fd) : claim_path(made, &request));
	*claim = TAKE(made);
	return NULL;
}

struct perch_error *output_check_standard_error(void)
{
	AUTO(fd_release) int fd = -1;
	struct stat file;

	if (fstat(STDERR_FILENO, &file) < 0 || !S_ISREG(file.st_mode) || !file.st_size)
		return NULL;
	TRY(open_existing("/proc/self/fd/2", &fd));
	enum contents contents = contents_of(fd);

	if (contents != HOLDS_RECORDING && contents != HOLDS_PROGRAM)
		return NULL;
	return error_new("redirect it elsewhere", "writing to standard error would destroy a %s",
			 contents == HOLDS_PROGRAM ? "program" : "recording");
}

void output_claim_drop(struct output_claim *claim)
{
	fd_release(&claim->folder);
	fd_release(&claim->file);
	free(claim);
}
