// Templates, namespaces, a lambda and a local class, with calls inlined in them.
#include <algorithm>
#include <vector>

namespace shapes {
template <class T> struct Box {
	T side;
	__attribute__((always_inline)) T area(T scale) const { return side * side * scale; }
	__attribute__((noinline)) T total(T count, const char *name) const
	{
		volatile T sum = *name;
		for (T i = 0; i < count; i++)
			sum = sum + area(i);
		return sum;
	}
};
}

int main(int argc, char **argv)
{
	shapes::Box<long> box{ argc };
	struct Local {
		__attribute__((noinline)) static long run(const shapes::Box<long> &b) { return b.area(3); }
	};
	auto lambda = [&](long scale) __attribute__((noinline)) { return box.area(scale) + argc; };
	std::vector<long> all(argc, lambda(argc));

	std::reverse(all.begin(), all.end());
	return box.total(all[0], argv[0]) == Local::run(box);
}
