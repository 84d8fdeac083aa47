/* embeds_python SCRIPT: runs it in an interpreter of its own. */
#include <Python.h>

__attribute__((noinline)) static int host_function(const char *path)
{
	FILE *script = fopen(path, "r");

	return !script || PyRun_SimpleFileEx(script, path, 1);
}

int main(int argc, char **argv)
{
	Py_Initialize();
	return argc != 2 || host_function(argv[1]) || Py_FinalizeEx();
}
