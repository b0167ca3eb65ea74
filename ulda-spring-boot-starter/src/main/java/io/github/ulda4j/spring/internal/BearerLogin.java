package io.github.ulda4j.spring.internal;

import static java.util.stream.Collectors.joining;

import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.ConnectionPolicy;
import io.github.ulda4j.jetty.Handshake;
import io.github.ulda4j.spring.internal.UldaProperties.TokenLogin;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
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
import org.springframework.security.oauth2.jwt.JwtValidationException;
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
    BiPredicate<Handshake, @Nullable Authentication> rules =
        authorization == null ? (handshake, user) -> true : authorization.rulesFor(request);
    return handshake -> {
      String token = tokenOf(handshake);
      if (token != null && isInAuth(handshake)) {
        return manager == null
            ? INVALID
            : admit(handshake.connectionId(), manager, token, user -> rules.test(handshake, user));
      }
      if (handshake.user() != null) {
        return manager == null || token == null ? Admission.accept() : follow(manager, token);
      }
      boolean open =
          mode == TokenLogin.OFF || (mode == TokenLogin.OPTIONAL && rules.test(handshake, current));
      return open ? Admission.accept() : Admission.refuse("Missing token");
    };
  }

  /** Returns the bearer token by which the client logs in, if it does. */
  @Nullable String tokenOf(Handshake handshake) {
    if (isInAuth(handshake)) {
      return (String) handshake.auth().get("token");
    }
    String header = handshake.header("Authorization").orElse("");
    String token = header.replaceFirst("(?i)^bearer +", "");
    return token.equals(header) ? null : token;
  }

  private boolean isInAuth(Handshake handshake) {
    return mode != TokenLogin.OFF && handshake.auth().get("token") instanceof String;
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
      String connectionId,
      AuthenticationManager manager,
      String text,
      Predicate<Authentication> permits) {
    BearerToken token;
    try {
      token = BearerToken.authenticate(manager, text);
    } catch (AuthenticationServiceException outage) {
      LOG.warn(
          "A token cannot be checked for now: {} [connection {}]", rootOf(outage), connectionId);
      return Admission.retryLater();
    } catch (AuthenticationException | IllegalArgumentException refused) {
      String failed = failedCheck(refused);
      LOG.info("Refused a token: {} [connection {}]", failed, connectionId);
      // Spring's validators tell an expiry from other faults only in words.
      return failed.startsWith("Jwt expired") ? Admission.refuse("Expired token") : INVALID;
    }
    if (token.isBoundToAKey()) {
      return INVALID;
    }
    if (token.hasExpired()) {
      // Spring allows a minute for clocks that differ, but the connection would be closed at once.
      return Admission.refuse("Expired token");
    }
    return permits.test(token.user())
        ? new Admission.Accepted(token.user(), token.expiry(), token::isUnchanged)
        : Admission.refuse("Forbidden");
  }

  /** Ties the user whom the filters have found to the token in the header. */
  private static Admission follow(AuthenticationManager manager, String text) {
    try {
      BearerToken token = BearerToken.authenticate(manager, text);
      return new Admission.Accepted(null, token.expiry(), token::isUnchanged);
    } catch (AuthenticationServiceException outage) {
      return Admission.retryLater();
    } catch (AuthenticationException needsTheRequest) {
      // The filters have just accepted it, so their check is one that cannot be made again later.
      return Admission.accept();
    }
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
