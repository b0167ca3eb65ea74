package io.github.ulda4j.spring;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSObject;
import com.nimbusds.jose.Payload;
import com.nimbusds.jose.crypto.MACSigner;
import jakarta.servlet.DispatcherType;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.crypto.spec.SecretKeySpec;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.security.authentication.AbstractAuthenticationToken;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.oauth2.jwt.BadJwtException;
import org.springframework.security.oauth2.jwt.Jwt;
import org.springframework.security.oauth2.jwt.JwtDecoder;
import org.springframework.security.oauth2.jwt.JwtException;
import org.springframework.security.oauth2.jwt.NimbusJwtDecoder;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.util.matcher.IpAddressMatcher;
import org.springframework.security.web.util.matcher.RequestHeaderRequestMatcher;

/**
 * Takes passwords and signed tokens. Its socket needs a login, and for a token the scope "notes".
 */
class ResourceServer {
  private static final byte[] SECRET = "0123456789abcdef0123456789abcdef".getBytes(UTF_8);

  final Set<String> revoked = ConcurrentHashMap.newKeySet();
  final Set<String> demoted = ConcurrentHashMap.newKeySet();
  volatile boolean keysAreDown;

  /** Signs these JSON members. */
  static String sign(String claims) throws Exception {
    JWSObject token =
        new JWSObject(new JWSHeader(JWSAlgorithm.HS256), new Payload("{" + claims + "}"));
    token.sign(new MACSigner(SECRET));
    return token.serialize();
  }

  static String token(String user, String... moreClaims) throws Exception {
    String claims = "\"scope\":\"notes\",\"sub\":\"" + user + "\"";
    return sign(moreClaims.length == 0 ? claims : claims + "," + String.join(",", moreClaims));
  }

  @Bean
  JwtDecoder decoder() {
    JwtDecoder signed =
        NimbusJwtDecoder.withSecretKey(new SecretKeySpec(SECRET, "HmacSHA256")).build();
    return token -> {
      if (keysAreDown) {
        throw new JwtException("no keys");
      }
      if (revoked.contains(token)) {
        throw new BadJwtException("revoked");
      }
      return signed.decode(token);
    };
  }

  @Bean
  SecurityFilterChain tokens(
      HttpSecurity http,
      @Value("${open:false}") boolean open,
      @Value("${passwords:true}") boolean passwords,
      @Value("${own-converter:false}") boolean ownConverter)
      throws Exception {
    if (passwords) {
      http.formLogin(Customizer.withDefaults());
    }
    return http.csrf(csrf -> csrf.disable())
        .authorizeHttpRequests(
            rules -> {
              rules.dispatcherTypeMatchers(DispatcherType.ERROR).permitAll();
              rules.requestMatchers(new IpAddressMatcher("192.0.2.0/24")).denyAll();
              rules.requestMatchers(new RequestHeaderRequestMatcher("X-Outside")).denyAll();
              var socket = rules.requestMatchers("/socket.io/**");
              (open ? socket.permitAll() : socket.hasAnyAuthority("SCOPE_notes", "ROLE_USER"))
                  .anyRequest()
                  .authenticated();
            })
        .oauth2ResourceServer(
            server ->
                server.jwt(
                    jwt -> {
                      if (ownConverter) {
                        jwt.jwtAuthenticationConverter(this::lookUp);
                      }
                    }))
        .build();
  }

  /** Spring Security erases the token from such a user. */
  private AbstractAuthenticationToken lookUp(Jwt token) {
    String role = demoted.contains(token.getSubject()) ? "ROLE_GUEST" : "ROLE_USER";
    return new UsernamePasswordAuthenticationToken(
        token.getSubject(), token, AuthorityUtils.createAuthorityList(role));
  }
}
