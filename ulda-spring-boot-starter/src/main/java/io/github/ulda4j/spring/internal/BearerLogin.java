package io.github.ulda4j.spring.internal;

import static java.util.stream.Collectors.joining;

import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.ConnectionPolicy;
import io.github.ulda4j.jetty.Handshake;
import io.github.ulda4j.spring.internal.UldaProperties.TokenLogin;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.authentication.AuthenticationManagerResolver;
import org.springframework.security.authentication.AuthenticationServiceException;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.AuthenticationException;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.oauth2.core.OAuth2Error;
import org.springframework.security.oauth2.core.OAuth2Token;
import org.springframework.security.oauth2.jwt.JwtValidationException;
import org.springframework.security.oauth2.server.resource.authentication.AbstractOAuth2TokenAuthenticationToken;
import org.springframework.security.oauth2.server.resource.authentication.BearerTokenAuthenticationToken;
import org.springframework.security.oauth2.server.resource.web.authentication.BearerTokenAuthenticationFilter;

/**
 * The login of a security chain that is a resource server. A browser cannot put a header on a
 * WebSocket, so its {@code auth.token} is given to whatever checks the chain's {@code
 * Authorization} headers: the same decoder, converter and rules. Either kind of token is checked
 * again while its connection is in use, as it would be for each request.
 */
record BearerLogin(
    AuthenticationManagerResolver<HttpServletRequest> managers,
    @Nullable DeferredAuthorization authorization,
    TokenLogin mode) {
  private static final Logger LOG = LoggerFactory.getLogger("io.github.ulda4j");
  private static final Admission INVALID = Admission.refuse("Invalid token");

  /** Returns null if the chain takes no bearer tokens. */
  static @Nullable BearerLogin installIn(List<Filter> chain, ApplicationContext beans) {
    Filter bearer = SecurityFilters.find(chain, BearerTokenAuthenticationFilter.class).orElse(null);
    if (bearer == null) {
      return null;
    }
    UldaProperties properties = beans.getBean(UldaProperties.class);
    TokenLogin mode =
        new Plugins(beans, properties).hasJwtLogin() ? TokenLogin.OFF : properties.tokenLogin();
    return new BearerLogin(
        managersOf(bearer),
        mode == TokenLogin.OFF ? null : DeferredAuthorization.installIn(chain, beans),
        mode);
  }

  @SuppressWarnings("unchecked") // The filter declares its field with this type.
  static AuthenticationManagerResolver<HttpServletRequest> managersOf(Filter bearer) {
    return (AuthenticationManagerResolver<HttpServletRequest>)
        SecurityFilters.field(bearer, "authenticationManagerResolver");
  }

  /** Returns the policy for one handshake, while its request is still there to be read. */
  ConnectionPolicy of(HttpServletRequest request) {
    AuthenticationManager manager = managerFor(request);
    Authentication current = SecurityContextHolder.getContext().getAuthentication();
    Predicate<@Nullable Authentication> permits =
        authorization == null ? user -> true : authorization.rulesFor(request);
    return handshake -> {
      if (mode != TokenLogin.OFF && handshake.auth().get("token") instanceof String token) {
        return manager == null ? INVALID : admit(manager, token, permits);
      }
      if (handshake.user() != null) {
        return manager == null ? Admission.accept() : followHeader(manager, handshake);
      }
      boolean open =
          mode == TokenLogin.OFF || (mode == TokenLogin.OPTIONAL && permits.test(current));
      return open ? Admission.accept() : Admission.refuse("Missing token");
    };
  }

  /** A resolver of the host's may need the header that a browser's handshake lacks. */
  private @Nullable AuthenticationManager managerFor(HttpServletRequest request) {
    try {
      return managers.resolve(request);
    } catch (RuntimeException unresolved) {
      return null;
    }
  }

  private static Admission admit(
      AuthenticationManager manager, String token, Predicate<@Nullable Authentication> permits) {
    Authentication user;
    try {
      user = manager.authenticate(new BearerTokenAuthenticationToken(token));
    } catch (AuthenticationServiceException outage) {
      LOG.warn("A token cannot be checked for now: {}", rootOf(outage));
      return Admission.retryLater();
    } catch (AuthenticationException | IllegalArgumentException refused) {
      String failed = failedCheck(refused);
      LOG.info("Refused a token: {}", failed);
      // Spring's validators tell an expiry from other faults only in words.
      return failed.startsWith("Jwt expired") ? Admission.refuse("Expired token") : INVALID;
    }
    // Only a request can prove that it holds the key to which such a token is bound.
    if (user instanceof AbstractOAuth2TokenAuthenticationToken<?> bearer
        && bearer.getTokenAttributes().containsKey("cnf")) {
      return INVALID;
    }
    Instant expiry = expiryOf(user);
    if (expiry != null && !expiry.isAfter(Instant.now())) {
      // Spring allows a minute for clocks that differ, but the connection would be closed at once.
      return Admission.refuse("Expired token");
    }
    return permits.test(user) ? whileValid(manager, token, user) : Admission.refuse("Forbidden");
  }

  private static Admission followHeader(AuthenticationManager manager, Handshake handshake) {
    String header = handshake.header("Authorization").orElse("");
    String token = header.replaceFirst("(?i)^bearer +", "");
    if (token.equals(header) || !(handshake.user() instanceof Authentication user)) {
      return Admission.accept();
    }
    // A check that needs the request itself cannot be made again later.
    return standsFor(manager, token, user)
        ? whileValid(manager, token, user)
        : new Admission.Accepted(null, expiryOf(user), null);
  }

  private static Admission whileValid(
      AuthenticationManager manager, String token, Authentication user) {
    Instant expiry = expiryOf(user);
    // An expiry is no revocation: it lets the work that is under way finish.
    return new Admission.Accepted(
        user,
        expiry,
        () ->
            standsFor(manager, token, user) || (expiry != null && !expiry.isAfter(Instant.now())));
  }

  private static boolean standsFor(
      AuthenticationManager manager, String token, Authentication user) {
    try {
      return user.getName()
          .equals(manager.authenticate(new BearerTokenAuthenticationToken(token)).getName());
    } catch (AuthenticationServiceException outage) {
      throw outage;
    } catch (AuthenticationException refused) {
      return false;
    }
  }

  private static @Nullable Instant expiryOf(Authentication user) {
    return tokenOf(user).map(OAuth2Token::getExpiresAt).orElse(null);
  }

  /** A converter of the host's may have made an authentication of its own type. */
  private static Optional<OAuth2Token> tokenOf(Authentication user) {
    return Stream.of(user.getCredentials(), user.getPrincipal())
        .filter(OAuth2Token.class::isInstance)
        .map(OAuth2Token.class::cast)
        .findFirst();
  }

  private static String failedCheck(Exception refused) {
    return refused.getCause() instanceof JwtValidationException invalid
        ? invalid.getErrors().stream().map(OAuth2Error::getDescription).collect(joining("; "))
        : rootOf(refused);
  }

  /** Only the type is logged, because the message may quote the token. */
  private static String rootOf(Exception failure) {
    return NestedExceptionUtils.getMostSpecificCause(failure).getClass().getName();
  }
}
