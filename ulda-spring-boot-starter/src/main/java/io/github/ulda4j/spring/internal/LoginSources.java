package io.github.ulda4j.spring.internal;

import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.Handshake;
import jakarta.servlet.Filter;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.security.core.Authentication;
import org.springframework.security.web.authentication.UsernamePasswordAuthenticationFilter;
import org.springframework.security.web.authentication.preauth.AbstractPreAuthenticatedProcessingFilter;
import org.springframework.security.web.authentication.www.BasicAuthenticationFilter;

/**
 * Keeps two people from having one name, and so one owner, because they log in at different
 * sources. A source is an issuer, an OAuth2 registration that names no issuer, or {@code local} for
 * the application's own passwords and certificates.
 *
 * <p>Only the host knows whether two sources name the same people, and whose records are stored
 * already. So with several sources it lists those whose users keep their plain names. The others
 * become a {@link QualifiedUser}.
 */
final class LoginSources {
  /** Stands for issuers that are known only once their users come. */
  static final String ONE_UNKNOWN = "the issuer of its bearer tokens";

  static final String SEVERAL_UNKNOWN = "several issuers that it chooses at run time";

  private static final Logger LOG = LoggerFactory.getLogger("io.github.ulda4j");
  private static final String LOCAL = "local";
  private static final String REMEDY =
      "Set ulda.plain-names to the sources whose users keep their plain names: the one whose users"
          + " have records already, or several if they name the same people, or none. Users of the"
          + " other sources are then named login:SOURCE|NAME.";

  /** What a JSON parser makes of a number that is too long for it, and of all its neighbours. */
  private static final Pattern ROUNDED_NUMBER = Pattern.compile("-?\\d\\.\\d+E\\d+");

  private final List<String> plain;
  private final boolean namesAreOwners;
  private final ApplicationContext beans;
  private final AtomicReference<String> onlyIssuer = new AtomicReference<>();

  LoginSources(List<String> plainNames, Plugins plugins, ApplicationContext beans) {
    this.plain = plainNames.stream().filter(s -> !s.isBlank()).map(LoginSources::clean).toList();
    this.namesAreOwners = plugins.hasOwnership() && !plugins.hasJwtLogin();
    this.beans = beans;
  }

  /** Fails the start if the filters have several sources, and the host has not chosen. */
  void check(List<Filter> filters) {
    Set<String> sources = new TreeSet<>();
    if (filters.stream().anyMatch(LoginSources::isLocal)) {
      sources.add(LOCAL);
    }
    if (SecurityFilters.HAS_OAUTH2_CLIENT) {
      OAuth2Sources.Logins.in(filters).map(LoginSources::clean).forEach(sources::add);
    }
    if (SecurityFilters.HAS_RESOURCE_SERVER) {
      OAuth2Sources.Tokens.in(filters, beans).map(LoginSources::clean).forEach(sources::add);
    }
    boolean several = sources.size() > 1 || sources.contains(SEVERAL_UNKNOWN);
    if (plain.isEmpty() && namesAreOwners && several) {
      throw new SetupException(
          "Users own their records by name, but these sources of logins can give two people the"
              + " same name: "
              + String.join(", ", sources)
              + ".",
          REMEDY);
    }
    boolean allKnown = !sources.contains(ONE_UNKNOWN) && !sources.contains(SEVERAL_UNKNOWN);
    for (String listed : plain) {
      if (allKnown && !listed.equalsIgnoreCase("none") && !sources.contains(listed)) {
        throw new SetupException(
            "ulda.plain-names lists "
                + listed
                + ", which is no source of this application's logins.",
            "Choose from: " + String.join(", ", sources) + ", none.");
      }
    }
  }

  /** Admits a user under a name that no other source can give. */
  Admission admit(Handshake handshake, @Nullable String bearerToken) {
    if (!(handshake.user() instanceof Authentication user)) {
      return Admission.accept();
    }
    Optional<String> issuer = issuerOf(user, bearerToken).map(LoginSources::clean);
    if (namesAreOwners && issuer.isPresent() && ROUNDED_NUMBER.matcher(user.getName()).matches()) {
      return refuse(
          handshake, "its name is a rounded number, which others share. Its issuer must quote it.");
    }
    if (plain.isEmpty()) {
      // A decoder of the host's may take several issuers, which the start cannot see.
      issuer.ifPresent(seen -> onlyIssuer.compareAndSet(null, seen));
      return namesAreOwners && issuer.isPresent() && !issuer.get().equals(onlyIssuer.get())
          ? refuse(
              handshake, "its issuer is not that of earlier users, so names could clash. " + REMEDY)
          : Admission.accept();
    }
    String source = issuer.orElse(LOCAL);
    return plain.contains(source) && !user.getName().startsWith(QualifiedUser.PREFIX)
        ? Admission.accept()
        : Admission.accept(new QualifiedUser(source.replace("|", "%7C"), user));
  }

  private Optional<String> issuerOf(Authentication user, @Nullable String bearerToken) {
    Optional<String> login =
        SecurityFilters.HAS_OAUTH2_CLIENT ? OAuth2Sources.Logins.of(user, beans) : Optional.empty();
    return login.isEmpty() && SecurityFilters.HAS_RESOURCE_SERVER
        ? OAuth2Sources.Tokens.of(user, bearerToken)
        : login;
  }

  private static Admission refuse(Handshake handshake, String why) {
    LOG.warn("Refused a user: {} [connection {}]", why, handshake.connectionId());
    return Admission.refuse("Refused");
  }

  private static boolean isLocal(Filter filter) {
    return filter instanceof UsernamePasswordAuthenticationFilter
        || filter instanceof BasicAuthenticationFilter
        || filter instanceof AbstractPreAuthenticatedProcessingFilter;
  }

  private static String clean(String source) {
    String bare = source.strip().replaceAll("/+$", "");
    return bare.toLowerCase(Locale.ROOT).equals(LOCAL) ? LOCAL : bare;
  }
}
