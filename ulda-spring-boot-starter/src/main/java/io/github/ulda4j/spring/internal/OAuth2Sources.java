package io.github.ulda4j.spring.internal;

import static java.util.Objects.requireNonNullElse;

import jakarta.servlet.Filter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.security.core.Authentication;
import org.springframework.security.oauth2.client.authentication.OAuth2AuthenticationToken;
import org.springframework.security.oauth2.client.registration.ClientRegistration;
import org.springframework.security.oauth2.client.registration.ClientRegistrationRepository;
import org.springframework.security.oauth2.client.web.OAuth2LoginAuthenticationFilter;
import org.springframework.security.oauth2.core.AuthorizationGrantType;
import org.springframework.security.oauth2.server.resource.authentication.AbstractOAuth2TokenAuthenticationToken;
import org.springframework.security.oauth2.server.resource.authentication.JwtIssuerAuthenticationManagerResolver;
import org.springframework.security.oauth2.server.resource.web.authentication.BearerTokenAuthenticationFilter;

/**
 * Names the {@link LoginSources} that OAuth2 brings. Each half is loaded only if the application
 * has that part of Spring Security.
 */
final class OAuth2Sources {
  private OAuth2Sources() {}

  /** The providers of {@code oauth2Login()}. */
  static final class Logins {
    private Logins() {}

    static Stream<String> in(List<Filter> filters) {
      return filters.stream()
          .filter(OAuth2LoginAuthenticationFilter.class::isInstance)
          .map(filter -> SecurityFilters.field(filter, "clientRegistrationRepository"))
          .flatMap(Logins::providersOf);
    }

    private static Stream<String> providersOf(Object repository) {
      if (!(repository instanceof Iterable<?> registrations)) {
        return Stream.of(LoginSources.SEVERAL_UNKNOWN);
      }
      return StreamSupport.stream(registrations.spliterator(), false)
          .map(ClientRegistration.class::cast)
          .filter(
              each ->
                  AuthorizationGrantType.AUTHORIZATION_CODE.equals(
                      each.getAuthorizationGrantType()))
          .map(Logins::nameOf);
    }

    static Optional<String> of(Authentication user, ApplicationContext beans) {
      if (!(user instanceof OAuth2AuthenticationToken login)) {
        return Optional.empty();
      }
      String id = login.getAuthorizedClientRegistrationId();
      return Optional.ofNullable(
              beans.getBeanProvider(ClientRegistrationRepository.class).getIfUnique())
          .map(repository -> repository.findByRegistrationId(id))
          .map(Logins::nameOf)
          .or(() -> Optional.of(id));
    }

    private static String nameOf(ClientRegistration registration) {
      return requireNonNullElse(
          registration.getProviderDetails().getIssuerUri(), registration.getRegistrationId());
    }
  }

  /** The issuers of a resource server's tokens. */
  static final class Tokens {
    private static final String ISSUER = "spring.security.oauth2.resourceserver.jwt.issuer-uri";

    private Tokens() {}

    static Stream<String> in(List<Filter> filters, ApplicationContext beans) {
      String issuer =
          Binder.get(beans.getEnvironment())
              .bind(ISSUER, String.class)
              .orElse(LoginSources.ONE_UNKNOWN);
      return filters.stream()
          .filter(BearerTokenAuthenticationFilter.class::isInstance)
          .map(BearerLogin::managersOf)
          .map(
              managers ->
                  managers instanceof JwtIssuerAuthenticationManagerResolver
                      ? LoginSources.SEVERAL_UNKNOWN
                      : issuer);
    }

    /** A token that names no issuer is taken for one of the application's own. */
    static Optional<String> of(Authentication user, @Nullable String token) {
      if (token == null && !(user instanceof AbstractOAuth2TokenAuthenticationToken)) {
        return Optional.empty();
      }
      Map<String, Object> claims = BearerToken.claimsOf(requireNonNullElse(token, ""), user);
      return Optional.of(
          claims == null ? "opaque" : String.valueOf(claims.getOrDefault("iss", "local")));
    }
  }
}
