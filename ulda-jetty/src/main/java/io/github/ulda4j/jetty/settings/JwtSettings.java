package io.github.ulda4j.jetty.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.ulda4j.jetty.JwtLogin;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Makes a {@link JwtLogin} from its settings, and refuses those that would leave a server open. */
public final class JwtSettings {
  private static final int MAX_FILE_BYTES = 16_384;
  private static final Pattern LOGIN_VARIABLE = Pattern.compile("(?i)\\bULDA[_.-]JW[TK]");
  private static final Pattern LOGIN_ASSIGNMENT = Pattern.compile("\\bULDA_JW[TK]\\w+=");

  /** The settings of a login. */
  public enum Name {
    /** The HS256 secret. */
    JWT_SECRET,
    /** A file that holds the secret. */
    JWT_SECRET_FILE,
    /** A second secret, which is still accepted during a rotation. */
    JWT_PREVIOUS_SECRET,
    /** A file that holds the second secret. */
    JWT_PREVIOUS_SECRET_FILE,
    /** The URL of the published keys, or one URL for each issuer. */
    JWKS_URL,
    /** The accepted issuers, or {@code any}. */
    JWT_ISSUER,
    /** The accepted audiences, or {@code any}. */
    JWT_AUDIENCE,
    /** The issuers that get {@linkplain JwtLogin#withPlainNames plain names}, or {@code none}. */
    JWT_PLAIN_NAMES;

    /** Returns the name of its environment variable. */
    public String variable() {
      return "ULDA_" + name();
    }
  }

  private final Function<Name, Setting> settings;

  private JwtSettings(Function<Name, Setting> settings) {
    this.settings = settings;
  }

  /**
   * Returns the login, or nothing if there is no sign that one was meant.
   *
   * @param settings finds each setting, under the name by which the user would set it
   * @param variables are searched for a login that was meant, but is empty or mistyped
   * @throws IllegalArgumentException with a line for the user, which quotes no secret or URL
   */
  public static Optional<JwtLogin> read(Function<Name, Setting> settings, Variables variables) {
    JwtSettings reader = new JwtSettings(settings);
    Optional<JwtLogin> login = reader.withPublishedKeys().or(reader::withSecrets);
    if (login.isEmpty()) {
      reader.requireNoSignOfLogin(variables);
    }
    return login.map(reader::withAudiences).map(reader::withPlainNames);
  }

  private Optional<JwtLogin> withSecrets() {
    Optional<String> previous = secret(Name.JWT_PREVIOUS_SECRET, Name.JWT_PREVIOUS_SECRET_FILE);
    return secret(Name.JWT_SECRET, Name.JWT_SECRET_FILE)
        .map(secret -> JwtLogin.ofSecrets(secret, previous.orElse(secret)))
        .map(this::withIssuers);
  }

  private Optional<String> secret(Name value, Name file) {
    requireNotBoth(value, file);
    return get(value)
        .readSecret(JwtSettings::checked)
        .or(() -> get(file).readPath(path -> checked(contentOf(path))));
  }

  /** Checks a secret while it is being read, so that a fault is named after its own setting. */
  private static String checked(String secret) {
    var unused = JwtLogin.ofSecret(secret);
    return secret;
  }

  /** No message has the path, because a secret may have been put in its place. */
  private static String contentOf(Path file) {
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_FILE_BYTES);
    } catch (IOException unreadable) {
      throw new IllegalArgumentException(
          unreadable instanceof NoSuchFileException
              ? "there is no such file"
              : "it is a directory, or this user may not read it");
    }
    String secret = Setting.trim(new String(bytes, UTF_8));
    if (bytes.length == MAX_FILE_BYTES || !secret.matches("[^\\p{Cntrl}\\v\uFFFD]*")) {
      throw new IllegalArgumentException(
          "the file must hold only the secret, as one line of UTF-8");
    }
    return secret;
  }

  private Optional<JwtLogin> withPublishedKeys() {
    if (!get(Name.JWKS_URL).isSet()) {
      return Optional.empty();
    }
    Stream.of(
            Name.JWT_SECRET,
            Name.JWT_SECRET_FILE,
            Name.JWT_PREVIOUS_SECRET,
            Name.JWT_PREVIOUS_SECRET_FILE)
        .forEach(secret -> requireNotBoth(secret, Name.JWKS_URL));
    List<String> issuers = choice(Name.JWT_ISSUER, "any");
    Optional<JwtLogin> login = get(Name.JWKS_URL).readList(urls -> ofJwks(urls, issuers));
    requireWithPublishedKeys(Name.JWT_ISSUER, "customers");
    requireWithPublishedKeys(Name.JWT_AUDIENCE, "applications");
    return login;
  }

  private JwtLogin ofJwks(List<String> urls, List<String> issuers) {
    if (urls.size() == 1) {
      return withIssuers(JwtLogin.ofJwks(uri(urls.get(0))), issuers);
    }
    if (urls.isEmpty() || urls.size() != issuers.size()) {
      throw new IllegalArgumentException(
          "give one URL, or one for each issuer in " + get(Name.JWT_ISSUER) + ", in their order");
    }
    JwtLogin login = JwtLogin.ofJwks(uri(urls.get(0))).withIssuer(issuers.get(0));
    for (int i = 1; i < urls.size(); i++) {
      login = login.orIssuer(issuers.get(i), uri(urls.get(i)));
    }
    return login;
  }

  private static URI uri(String url) {
    try {
      return new URI(url);
    } catch (URISyntaxException quotesTheUrl) {
      throw new IllegalArgumentException("it is not a valid URL");
    }
  }

  private void requireWithPublishedKeys(Name name, String others) {
    if (!get(name).isSet()) {
      throw new IllegalArgumentException(
          "the keys at %s may sign for the provider's other %s too: set %s to yours, or to \"any\""
              .formatted(get(Name.JWKS_URL), others, get(name)));
    }
  }

  private JwtLogin withIssuers(JwtLogin login) {
    return withIssuers(login, choice(Name.JWT_ISSUER, "any"));
  }

  private static JwtLogin withIssuers(JwtLogin login, List<String> issuers) {
    return issuers.isEmpty()
        ? login.withAnyIssuer()
        : login.withIssuers(issuers.toArray(String[]::new));
  }

  private JwtLogin withAudiences(JwtLogin login) {
    List<String> audiences = choice(Name.JWT_AUDIENCE, "any");
    return audiences.isEmpty()
        ? login.withAnyAudience()
        : login.withAudiences(audiences.toArray(String[]::new));
  }

  private JwtLogin withPlainNames(JwtLogin login) {
    List<String> issuers = choice(Name.JWT_ISSUER, "any");
    List<String> plain = choice(Name.JWT_PLAIN_NAMES, "none");
    if (!issuers.containsAll(plain)) {
      throw new IllegalArgumentException(
          get(Name.JWT_PLAIN_NAMES) + " takes \"none\", or issuers from " + get(Name.JWT_ISSUER));
    }
    if (get(Name.JWT_PLAIN_NAMES).isSet()) {
      return login.withPlainNames(plain.toArray(String[]::new));
    }
    if (issuers.size() > 1) {
      throw new IllegalArgumentException(
          "two issuers may give one sub to different people: set "
              + get(Name.JWT_PLAIN_NAMES)
              + " to \"none\" to name every user ISSUER|SUB, to the issuer whose users own records"
              + " already, or to all the issuers at which the same sub is the same person");
    }
    return login;
  }

  /** Reads a list, which is empty only if it is unset or is the word that stands for no items. */
  private List<String> choice(Name name, String word) {
    return get(name)
        .readList(
            items -> {
              boolean hasWord = items.stream().anyMatch(word::equalsIgnoreCase);
              if (items.isEmpty() || (hasWord && items.size() > 1)) {
                throw new IllegalArgumentException("expected a list, or \"" + word + "\" alone");
              }
              return hasWord ? List.<String>of() : items.stream().distinct().toList();
            })
        .orElse(List.of());
  }

  private void requireNotBoth(Name one, Name other) {
    if (get(one).isSet() && get(other).isSet()) {
      throw new IllegalArgumentException(
          "choose one login, not " + get(one) + " and " + get(other));
    }
  }

  /** Whoever meant to have a login must not get an open server from an empty or mistyped one. */
  private void requireNoSignOfLogin(Variables variables) {
    for (Name name : Name.values()) {
      if (get(name).isSet()) {
        throw noLogin(get(name) + " is set");
      }
    }
    for (String name : variables.names()) {
      if (LOGIN_VARIABLE.matcher(name).find()) {
        throw noLogin(name + " is set");
      }
      if (LOGIN_ASSIGNMENT.matcher(variables.get(name).text()).find()) {
        throw noLogin(name + " runs on into a variable of the login");
      }
    }
  }

  private IllegalArgumentException noLogin(String sign) {
    return new IllegalArgumentException(
        "%s, but there is no login: give %s, %s or %s a value"
            .formatted(sign, get(Name.JWT_SECRET), get(Name.JWT_SECRET_FILE), get(Name.JWKS_URL)));
  }

  private Setting get(Name name) {
    return settings.apply(name);
  }
}
