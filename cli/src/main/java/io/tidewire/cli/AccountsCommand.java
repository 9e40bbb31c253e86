package io.tidewire.cli;

import io.tidewire.cli.settings.Bindings;
import io.tidewire.cli.settings.Settings;
import io.tidewire.cli.settings.Values;
import io.tidewire.replicator.migration.accounts.AccountScript;
import picocli.CommandLine.Command;

@Command(
        name = "accounts",
        description = "Print the SQL that makes the applications' accounts, roles and grants on TiDB.",
        sortOptions = false)
final class AccountsCommand implements Subcommand {
    /** A heading would not be SQL. */
    @Override
    public boolean printsTaskName(Values values) {
        return true;
    }

    @Override
    public int run(Values values) {
        AccountScript.of(Settings.SOURCE.bind(values), Bindings.selection(values), Bindings.rules(values))
                .forEach(System.out::println);
        return Main.DONE;
    }
}
