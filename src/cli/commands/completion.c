/* perch completion */
#include "base/text.h"
#include "cli/command.h"

#define LIST_EVENTS "perch list --raw-dump 2>/dev/null"

enum value_kind {
	VALUE_OTHER,
	VALUE_FILE,
	VALUE_EVENT
};

static enum value_kind value_kind(const struct option *option)
{
	if (text_after(option->value_name, "EVENT") && !strchr(option->value_name, '='))
		return VALUE_EVENT;
	return strstr("FILE DIR PATH", option->value_name) ? VALUE_FILE : VALUE_OTHER;
}

/* For the inside of single quotes, less what a shell's completion takes as syntax. */
static void print_description(struct output *out, const char *text)
{
	for (; *text; text++)
		if (!strchr("'[]\\:", *text))
			output_char(out, *text);
}

static void print_bash_spellings(struct output *out, const struct option *option)
{
	if (option->letter)
		output_printf(out, " -%c", option->letter);
	if (option->name)
		output_printf(out, " --%s", option->name);
}

static void print_bash_command(struct output *out, const struct command *command,
			       const option_list *options)
{
	output_printf(out, "\t%s)\n\t\toptions='", command->name);
	vec_for_each(option, options)
		print_bash_spellings(out, option);
	output_text(out, "'\n\t\tevent_options='");
	vec_for_each(option, options)
		if (option_needs_value(option) && value_kind(option) == VALUE_EVENT)
			print_bash_spellings(out, option);
	output_text(out, "'\n");
	vec_for_each(option, options) {
		if (!option_needs_value(option) || !option->choices)
			continue;
		output_text(out, "\t\t[[ '");
		print_bash_spellings(out, option);
		output_printf(out, " ' == *\" $option \"* ]] && choices='%s'\n", option->choices);
	}
	output_text(out, "\t\t;;\n");
}

static void print_zsh_command(struct output *out, const struct command *command,
			      const option_list *options)
{
	static const char *const actions[] = { " ", "_files", "_perch_events" };

	output_printf(out, "\t%s) _arguments -S", command->name);
	vec_for_each(option, options) {
		for (int is_long = !option->letter; is_long <= !!option->name; is_long++) {
			if (is_long)
				output_printf(out, " \\\n\t\t'*--%s%s[", option->name,
					      option_needs_value(option) ? "=" : "");
			else
				output_printf(out, " \\\n\t\t'*-%c%s[", option->letter,
					      option_needs_value(option) ? "+" : "");
			print_description(out, option->help);
			output_char(out, ']');
			if (option_needs_value(option) && option->choices)
				output_printf(out, ":value:(%s)", option->choices);
			else if (option_needs_value(option))
				output_printf(out, ":value:%s", actions[value_kind(option)]);
			output_char(out, '\'');
		}
	}
	output_printf(out, " \\\n\t\t'%s' ;;\n",
		      command->runs_operands	? "(-)*::command:_normal"
		      : command->takes_operands ? "*:file:_files"
						: "*: :");
}

static void print_fish_command(struct output *out, const struct command *command,
			       const option_list *options)
{
	static const char *const actions[] = { " -x", " -rF",
					       " -xa '(" LIST_EVENTS " | string split -n \" \")'" };

	output_printf(out, "complete -c perch -n __fish_use_subcommand -fa %s -d '", command->name);
	print_description(out, command->summary);
	output_text(out, "'\n");
	vec_for_each(option, options) {
		output_printf(out, "complete -c perch -n '__fish_seen_subcommand_from %s'",
			      command->name);
		if (option->letter)
			output_printf(out, " -s %c", option->letter);
		if (option->name)
			output_printf(out, " -l %s", option->name);
		if (option_needs_value(option) && option->choices)
			output_printf(out, " -xa '%s'", option->choices);
		else if (option_needs_value(option))
			output_text(out, actions[value_kind(option)]);
		output_text(out, " -d '");
		print_description(out, option->help);
		output_text(out, "'\n");
	}
}

/* The names of the commands go between start and middle, if there is a middle. */
static const struct shell {
	const char *name, *start, *middle, *end;
	void (*print_command)(struct output *out, const struct command *command,
			      const option_list *options);
} shells[] = {
	{ "bash",
	  "_perch() {\n"
	  "\tlocal line=${COMP_LINE:0:COMP_POINT} options='' event_options='' choices=''\n"
	  "\tlocal word=${line##* } piece=${2-}\n"
	  "\tlocal before=${line% *}\n"
	  "\tlocal option=${before##* }\n"
	  "\t[[ $word == --*=* ]] && option=${word%%=*} word=${word#*=}\n"
	  "\tlocal commands='",
	  "'\n"
	  "\tif ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help && $word != -* ]]; then\n"
	  "\t\tmapfile -t COMPREPLY < <(compgen -W \"$commands\" -- \"$word\")\n"
	  "\t\treturn\n"
	  "\tfi\n"
	  "\tcase ${COMP_WORDS[1]} in\n",
	  "\tesac\n"
	  "\tif [[ \"$event_options \" == *\" $option \"* ]]; then\n"
	  "\t\t# Bash replaces only the piece after the last colon, and a list has commas.\n"
	  "\t\tlocal event name=${word##*,}\n"
	  "\t\tfor event in $(" LIST_EVENTS "); do\n"
	  "\t\t\t[[ $event == \"$name\"* ]] && COMPREPLY+=(\"$piece${event#\"$name\"}\")\n"
	  "\t\tdone\n"
	  "\telif [[ $choices ]]; then\n"
	  "\t\tmapfile -t COMPREPLY < <(compgen -W \"$choices\" -- \"$word\")\n"
	  "\telif [[ $word == -* ]]; then\n"
	  "\t\tmapfile -t COMPREPLY < <(compgen -W \"$options\" -- \"$word\")\n"
	  "\tfi\n"
	  "\treturn 0\n"
	  "}\n"
	  "complete -o default -F _perch perch\n",
	  print_bash_command },
	{ "zsh",
	  "#compdef perch\n"
	  "_perch_events() {\n"
	  "\tcompset -P '*,'\n"
	  "\tcompadd -- $(" LIST_EVENTS ")\n"
	  "}\n"
	  "if ((CURRENT == 2)); then\n"
	  "\tcompadd --",
	  "\n\treturn\n"
	  "fi\n"
	  "shift words\n"
	  "((CURRENT--))\n"
	  "case $words[1] in\n",
	  "esac\n", print_zsh_command },
	{ "fish", "", NULL, "", print_fish_command },
};

static struct perch_error *print_script(struct output *out, const struct shell *shell,
					const struct command *const *commands)
{
	output_text(out, shell->start);
	for (const struct command *const *command = commands; shell->middle && *command; command++)
		output_printf(out, " %s", (*command)->name);
	output_text(out, shell->middle ?: "");
	for (const struct command *const *command = commands; *command; command++) {
		AUTO(vec_release) option_list offered = {};

		TRY(options_list((*command)->options, false, &offered));
		shell->print_command(out, *command, &offered);
	}
	output_text(out, shell->end);
	return NULL;
}

static struct perch_error *run_completion(struct invocation *invocation)
{
	TRY(command_parse(invocation, NULL));
	for (size_t i = 0; invocation->argv[0] && !invocation->argv[1] && i < COUNT_OF(shells); i++)
		if (text_equals(invocation->argv[0], shells[i].name))
			return print_script(&invocation->out, &shells[i], invocation->commands);
	return command_misused(invocation, error_new(NULL, "name one shell: bash, zsh or fish"));
}

static const struct option completion_options[] = { {} };

const struct command completion_command = {
	.name = "completion",
	.summary = "print a shell's completion script",
	.usage = "bash|zsh|fish",
	.examples = "source <(perch completion bash)\n",
	.options = completion_options,
	.takes_operands = true,
	.run = run_completion,
};
