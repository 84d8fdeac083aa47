#include "tui/keys.h"

#include "tui/dialogs.h"
#include "tui/footer.h"

static bool applies(const struct browser *browser, const struct binding *binding)
{
	return !(binding->flags & (browser->options.top ? ONLY_SAVED : ONLY_LIVE));
}

static const struct binding *find_binding(const struct browser *browser,
					  const struct binding *bindings, int key)
{
	for (const struct binding *binding = bindings; binding->label; binding++)
		for (const int *known = binding->keys; *known; known++)
			if (*known == key && applies(browser, binding))
				return binding;
	return NULL;
}

struct perch_error *bindings_run(struct browser *browser, const struct binding *bindings,
				 void *context, int key)
{
	const struct binding *binding = find_binding(browser, bindings, key);
	const size_t many_entries = 200000;

	if (!binding && key != PRESS_NOTHING && key != PRESS_QUIT)
		browser_say(browser, "That key does nothing here; ? lists the keys");
	if (!binding)
		return NULL;
	if (binding->flags & IS_SLOW &&
	    browser->outline.report->histogram.table.entries.count > many_entries)
		show_busy(browser);
	return binding->run(context, key);
}

struct perch_error *bindings_show(struct browser *browser, const struct binding *bindings)
{
	AUTO(output_release) struct output text = output_to(OUTPUT_TO_MEMORY);

	for (const struct binding *binding = bindings; binding->label; binding++)
		if (applies(browser, binding))
			output_printf(&text, "  %-9s %s\n", binding->label, binding->text);
	return dialog_page(browser, "Keys", &text);
}

struct perch_error *bindings_offer(struct browser *browser, const struct binding *bindings,
				   int *key)
{
	AUTO(vec_release) VEC(struct menu_item) items = {};
	ptrdiff_t chosen = 0;

	for (const struct binding *binding = bindings; binding->label; binding++)
		if (binding->flags & IN_MENU && applies(browser, binding))
			TRY(vec_push(&items,
				     (struct menu_item){ binding->keys[0], binding->text }));
	TRY(dialog_menu(browser, "Menu", items.items, items.count, &chosen));
	*key = chosen < 0 || !items.count ? PRESS_NOTHING : items.items[chosen].key;
	return NULL;
}
