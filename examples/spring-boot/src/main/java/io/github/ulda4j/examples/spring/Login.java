package io.github.ulda4j.examples.spring;

import static org.springframework.http.HttpMethod.POST;
import static org.springframework.http.HttpStatus.NO_CONTENT;
import static org.springframework.http.HttpStatus.UNAUTHORIZED;

import jakarta.servlet.DispatcherType;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.crypto.factory.PasswordEncoderFactories;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.HttpStatusEntryPoint;
import org.springframework.security.web.authentication.logout.HttpStatusReturningLogoutSuccessHandler;
import org.springframework.security.web.csrf.CsrfToken;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A login by password and session cookie, which answers with statuses instead of pages. */
@Configuration(proxyBeanMethods = false)
class Login {
  @Bean
  PasswordEncoder passwords() {
    return PasswordEncoderFactories.createDelegatingPasswordEncoder();
  }

  @Bean
  SecurityFilterChain security(HttpSecurity http) {
    return http.authorizeHttpRequests(
            requests -> {
              requests.dispatcherTypeMatchers(DispatcherType.ERROR).permitAll();
              requests.requestMatchers("/csrf", "/actuator/health/**").permitAll();
              requests.requestMatchers(POST, "/tenant").permitAll();
              // A link's visitor has no login, so Rules decides who may connect.
              requests.requestMatchers("/socket.io/**").permitAll();
              requests.anyRequest().authenticated();
            })
        .formLogin(
            form ->
                form.successHandler(
                        (request, response, user) -> response.setStatus(NO_CONTENT.value()))
                    .failureHandler(
                        (request, response, cause) -> response.setStatus(UNAUTHORIZED.value())))
        .logout(
            logout ->
                logout.logoutSuccessHandler(
                    new HttpStatusReturningLogoutSuccessHandler(NO_CONTENT)))
        .exceptionHandling(
            refusals -> refusals.authenticationEntryPoint(new HttpStatusEntryPoint(UNAUTHORIZED)))
        .requestCache(cache -> cache.disable())
        .build();
  }

  @RestController
  static class CsrfRoute {
    /** Every request but a GET needs this as its {@code X-CSRF-TOKEN}. A login changes it. */
    @GetMapping(path = "/csrf", produces = "text/plain")
    String token(CsrfToken csrf) {
      return csrf.getToken();
    }
  }
}
