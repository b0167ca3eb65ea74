package io.github.ulda4j.spring.internal;

import static java.util.stream.Collectors.joining;

import io.github.ulda4j.jetty.JwtLogin;
import io.github.ulda4j.jetty.settings.JwtSettings;
import io.github.ulda4j.jetty.settings.JwtSettings.Name;
import io.github.ulda4j.jetty.settings.Setting;
import io.github.ulda4j.jetty.settings.Variables;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.ConfigurableEnvironment;

/** The {@code ulda.jwt.*} properties. {@link JwtSettings} reads them, as it does for the jar. */
record JwtProperties(
    @Nullable String secret,
    @Nullable String secretFile,
    @Nullable String previousSecret,
    @Nullable String previousSecretFile,
    @Nullable List<String> jwksUrl,
    @Nullable List<String> issuer,
    @Nullable List<String> audience,
    @Nullable List<String> plainNames) {

  /** Returns the login that these properties or the stand-alone server's variables ask for. */
  Optional<JwtLogin> toLogin(ConfigurableEnvironment environment) {
    try {
      Variables variables = new Variables(environment.getSystemEnvironment());
      Optional<JwtLogin> login = JwtSettings.read(name -> setting(name, variables), variables);
      if (login.isEmpty()) {
        requireNoEmptyProperty();
      }
      return login;
    } catch (IllegalArgumentException wrong) {
      throw new SetupException(
          "The JWT login is invalid: " + wrong.getMessage() + ".",
          "Correct its ulda.jwt properties or ULDA_ variables. For no JWT login, remove them.");
    }
  }

  private Setting setting(Name name, Variables variables) {
    Setting property =
        new Setting(propertyName(name), Optional.ofNullable(value(name)).orElse(""), true);
    Setting variable = variables.get(name.variable());
    if (value(name) == null && variable.isSet()) {
      return variable;
    }
    // Spring Boot maps this one variable to no property, so it cannot say which of the two wins.
    if (name == Name.JWKS_URL
        && variable.isSet()
        && !variable.readList(urls -> urls).equals(property.readList(urls -> urls))) {
      throw new IllegalArgumentException(property + " and " + variable + " differ");
    }
    return property;
  }

  /** A property that a placeholder left empty must not leave the server open. */
  private void requireNoEmptyProperty() {
    for (Name name : Name.values()) {
      if (value(name) != null) {
        throw new IllegalArgumentException(propertyName(name) + " has no value");
      }
    }
  }

  private static String propertyName(Name name) {
    return "ulda.jwt." + name.name().replace("JWT_", "").replace('_', '-').toLowerCase(Locale.ROOT);
  }

  private @Nullable String value(Name name) {
    return switch (name) {
      case JWT_SECRET -> secret;
      case JWT_SECRET_FILE -> secretFile;
      case JWT_PREVIOUS_SECRET -> previousSecret;
      case JWT_PREVIOUS_SECRET_FILE -> previousSecretFile;
      case JWKS_URL -> text(jwksUrl);
      case JWT_ISSUER -> text(issuer);
      case JWT_AUDIENCE -> text(audience);
      case JWT_PLAIN_NAMES -> text(plainNames);
    };
  }

  /** Writes a list as text again. An item of a YAML list may hold a comma, and so needs quotes. */
  private static @Nullable String text(@Nullable List<String> items) {
    if (items == null) {
      return null;
    }
    return items.stream().anyMatch(item -> item.contains(","))
        ? items.stream().collect(joining("\",\"", "[\"", "\"]"))
        : String.join(",", items);
  }

  /** Leaves out the secrets, and the URL, which may hold one. */
  @Override
  public String toString() {
    return "JwtProperties[issuer=" + issuer + ", audience=" + audience + "]";
  }
}
