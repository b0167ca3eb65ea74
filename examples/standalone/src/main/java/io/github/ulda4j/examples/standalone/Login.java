package io.github.ulda4j.examples.standalone;

import static io.github.ulda4j.examples.standalone.OptionTable.QUOTA;
import static io.github.ulda4j.examples.standalone.OptionTable.QUOTA_RECORDS;
import static io.github.ulda4j.examples.standalone.OptionTable.SHARING;
import static io.github.ulda4j.examples.standalone.OptionTable.option;

import io.github.ulda4j.Ownership;
import io.github.ulda4j.Quota;
import io.github.ulda4j.Sharing;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.jetty.settings.JwtSettings;
import io.github.ulda4j.jetty.settings.Setting;
import java.util.List;
import java.util.Locale;

/** The login that the options ask for, if any, and the ownership that comes with it. */
record Login(Options options) {
  /** Throws {@link IllegalArgumentException} with a line for the user. */
  void configure(UldaServerBuilder builder) {
    JwtSettings.read(name -> options.setting(option(name)), options.variables())
        .ifPresentOrElse(
            login -> builder.connectionPolicy(login).ownership(ownership()),
            this::requireNoOptionOfOwners);
  }

  Ownership ownership() {
    Quota bytes = options.get(QUOTA, Amounts::size).map(Quota::ofBytes).orElse(Quota.UNLIMITED);
    long records = options.get(QUOTA_RECORDS, Amounts::count).orElse(bytes.records());
    return Ownership.byPrincipalName()
        .withSharing(options.get(SHARING, Login::sharing).orElse(Sharing.NONE))
        .withQuota(new Quota(records, bytes.bytes()));
  }

  /** Whoever sets one of these expects a login, and must not get an open server. */
  private void requireNoOptionOfOwners() {
    for (String option : List.of(SHARING, QUOTA, QUOTA_RECORDS)) {
      Setting setting = options.setting(option);
      if (setting.isSet()) {
        throw new IllegalArgumentException(
            setting + " is set, but there is no login: give --jwt-secret or --jwks-url a value");
      }
    }
  }

  private static Sharing sharing(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "none" -> Sharing.NONE;
      case "read" -> Sharing.READ;
      case "write" -> Sharing.WRITE;
      default ->
          throw new IllegalArgumentException("expected none, read or write, but got " + text);
    };
  }
}
