/* Picks the subcommand, and turns its outcome into a message and an exit status. */
#include "cli/cli.h"
#include "source/simulator/guest.h"
#include "source/valgrind/launcher.h"
#include "util/nearest.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

extern const struct pmb_subcommand pmb_subcommand_run, pmb_subcommand_insn, pmb_subcommand_stat,
    pmb_subcommand_ab, pmb_subcommand_compare, pmb_subcommand_report, pmb_subcommand_plot,
    pmb_subcommand_layout, pmb_subcommand_list, pmb_subcommand_encode, pmb_subcommand_doctor,
    pmb_subcommand_fetch_guest, pmb_subcommand_suite, pmb_subcommand_bisect, pmb_subcommand_history,
    pmb_subcommand_survey;

static const struct pmb_subcommand *const commands[] = {
    &pmb_subcommand_run,         &pmb_subcommand_insn,    &pmb_subcommand_stat,
    &pmb_subcommand_ab,          &pmb_subcommand_suite,   &pmb_subcommand_bisect,
    &pmb_subcommand_history,     &pmb_subcommand_compare, &pmb_subcommand_report,
    &pmb_subcommand_plot,        &pmb_subcommand_layout,  &pmb_subcommand_list,
    &pmb_subcommand_encode,      &pmb_subcommand_survey,  &pmb_subcommand_doctor,
    &pmb_subcommand_fetch_guest,
};

static void print_help(FILE *stream)
{
    fputs("Usage:\n"
          "  pmubench COMMAND [OPTION...]\n\n"
          "Counts hardware events around small kernels and whole programs, user and kernel mode\n"
          "apart.\n\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-12s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nOptions:\n"
          "  -h, --help     Show this help; after a command, that command's\n"
          "  -V, --version  Show the version\n\n"
          "Exit status:\n"
          "  0    done\n"
          "  1    a regression, a --strict failure, or a known answer that failed\n"
          "  2    bad usage or bad input\n"
          "  3    could not measure\n"
          "  130  interrupted\n\n"
          "Examples:\n"
          "  pmubench run\n"
          "  pmubench run chase --size 4K..256M\n"
          "  pmubench ab old.S new.S\n"
          "  pmubench stat -- gzip -k big.txt\n",
          stream);
}

static void print_command_help(const struct pmb_subcommand *command)
{
    g_autofree char *name = g_strconcat("pmubench ", command->name, NULL);
    g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_autoptr(GPtrArray) helps = g_ptr_array_new_with_free_func(g_free);
    g_set_prgname(name);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, examples);
    for (const struct pmb_option *option = pmb_option_table; option->name; option++) {
        GString *help = g_string_new(option->help);
        if (g_str_has_suffix(help->str, " "))
            pmb_append_choices(help, option->choices, g_strv_length((GStrv)option->choices));
        char *text = g_string_free(help, FALSE);
        g_ptr_array_add(helps, text);
        const GOptionEntry entries[] = {
            {option->name, option->letter, 0,
             option->placeholder ? G_OPTION_ARG_FILENAME : G_OPTION_ARG_NONE, NULL, text,
             option->placeholder},
            {0}};
        if (option->scope & command->scope)
            g_option_context_add_main_entries(context, entries, NULL);
    }
    g_autofree char *page = g_option_context_get_help(context, TRUE, NULL);
    fputs(page, stdout);
}

static const struct pmb_subcommand *find_command(const char *typed, GError **error)
{
    const char *names[G_N_ELEMENTS(commands) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        names[i] = commands[i]->name;
    if (typed[0] == '-') {
        pmb_fail(error, PMB_ERROR_INPUT, "put a command before '%s', as in: pmubench run %s", typed,
                 typed);
        return NULL;
    }
    int index = pmb_choose("command", typed, names, error);
    return index < 0 ? NULL : commands[index];
}

static int dispatch(int argc, char **argv, GError **error)
{
    static const char *const helps[] = {"help", "--help", "-h", NULL};
    static const char *const versions[] = {"version", "--version", "-V", NULL};
    if (argc < 2) {
        print_help(stderr);
        return PMB_ERROR_INPUT;
    }
    if (g_strv_contains(versions, argv[1])) {
        puts("pmubench " PACKAGE_VERSION);
        return PMB_EXIT_DONE;
    }
    gboolean help = g_strv_contains(helps, argv[1]);
    if (help && argc == 2) {
        print_help(stdout);
        return PMB_EXIT_DONE;
    }

    const struct pmb_subcommand *command = find_command(argv[help ? 2 : 1], error);
    g_auto(PmbOptions) options = {0};
    if (!command || (!help && !pmb_options_parse(&options, command->scope, argv + 1, error)))
        return PMB_ERROR_INPUT;
    if (!help && !options.help)
        return command->run(&options, error);
    print_command_help(command);
    return PMB_EXIT_DONE;
}

static void do_nothing(int number)
{
    (void)number;
}

/* Keeps our own files off the descriptor of a closed standard stream. Writes to it still fail. */
static void fill_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            return;
}

int main(int argc, char **argv)
{
    if (getpid() == 1 && g_strcmp0(argv[argc - 1], PMB_GUEST_ARGUMENT) == 0)
        pmb_guest_main();
    pmb_valgrind_launcher_main(argv);
    fill_standard_streams();
    /* Text is UTF-8 whatever the user's locale, so that output is the same everywhere. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A closed pipe or a file size limit then fails the write, and cleanup still runs. Unlike an
     * ignored signal, a caught one is not handed down to the programs that we start. */
    signal(SIGPIPE, do_nothing);
    signal(SIGXFSZ, do_nothing);

    g_autoptr(GError) error = NULL;
    int status = dispatch(argc, argv, &error);
    if (!error && (fflush(stdout) != 0 || ferror(stdout))) {
        if (errno == EPIPE) /* the reader has seen enough, and needs no message */
            return PMB_ERROR_MEASURE;
        pmb_fail(&error, PMB_ERROR_MEASURE, "cannot write to standard output: %s",
                 g_strerror(errno));
    }
    if (!error)
        return status;
    pmb_cli_say("pmubench: %s\n", error->message);
    return error->domain == PMB_ERROR ? error->code : PMB_ERROR_INPUT;
}
