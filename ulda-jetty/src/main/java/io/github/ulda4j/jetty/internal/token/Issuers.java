package io.github.ulda4j.jetty.internal.token;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Whose tokens a login accepts, which keys sign for each, and how their users are named. */
public final class Issuers {
  private static final String SEPARATOR = "|";

  private final Keys keys;

  /** This is empty if any issuer will do, and null until the host has chosen. */
  private final @Nullable Map<String, Keys> accepted;

  /** The issuers whose users are named by their sub alone, or null if the host has not said. */
  private final @Nullable List<String> plain;

  /** Starts with the login's first keys, and no choice of issuers. */
  public Issuers(Keys keys) {
    this(keys, null, null);
  }

  private Issuers(Keys keys, @Nullable Map<String, Keys> accepted, @Nullable List<String> plain) {
    this.keys = keys;
    this.accepted = accepted;
    this.plain = plain;
  }

  public Issuers any() {
    return only(List.of());
  }

  /** Returns these issuers, for all of whom the login's first keys sign. */
  public Issuers only(List<String> issuers) {
    Map<String, Keys> chosen = new LinkedHashMap<>();
    issuers.forEach(issuer -> chosen.put(issuer, keys));
    return new Issuers(keys, chosen, plain);
  }

  public Issuers plus(String issuer, Keys ownKeys) {
    if (named().isEmpty() || named().contains(requireNonNull(issuer, "issuer"))) {
      throw new IllegalArgumentException("orIssuer must follow withIssuer, with another issuer");
    }
    Map<String, Keys> chosen = new LinkedHashMap<>(requireNonNull(accepted));
    chosen.put(issuer, ownKeys);
    return new Issuers(keys, chosen, plain);
  }

  public Issuers withPlainNames(List<String> issuers) {
    return new Issuers(keys, accepted, issuers);
  }

  public boolean areChosen() {
    return accepted != null;
  }

  public void requireChoiceOfNames() {
    if (plain == null && named().size() > 1) {
      throw new IllegalArgumentException(
          "two issuers may give one sub to different people: call withPlainNames with the issuers"
              + " whose users are named by their sub alone, or with none to keep all apart");
    }
    if (plain != null && !named().containsAll(plain)) {
      throw new IllegalArgumentException("withPlainNames takes only the issuers " + named());
    }
  }

  /** Returns the only keys that may sign for the token's issuer. */
  public Keys keysFor(Token token) throws Rejection {
    if (named().isEmpty()) {
      return keys;
    }
    Keys own = requireNonNull(accepted).get(token.issuer());
    if (own == null) {
      throw new Rejection("its iss is not exactly, with any final slash, one of " + named());
    }
    return own;
  }

  /** Returns the user's name. Only issuers with plain names can give the same one. */
  public String nameIn(Token token) throws Rejection {
    String subject = token.subject();
    String issuer = token.issuer();
    if (plain == null) {
      return subject;
    }
    if (issuer == null || issuer.contains(SEPARATOR)) {
      throw new Rejection("its iss is missing or holds a |, so it cannot begin a name");
    }
    if (!plain.contains(issuer)) {
      return issuer + SEPARATOR + subject;
    }
    for (String other : named()) {
      if (!plain.contains(other) && subject.startsWith(other + SEPARATOR)) {
        throw new Rejection("its sub is the name of another issuer's user");
      }
    }
    return subject;
  }

  private Set<String> named() {
    return accepted == null ? Set.of() : accepted.keySet();
  }
}
