package io.github.ulda4j.examples.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.springframework.http.HttpStatus.BAD_REQUEST;
import static org.springframework.http.HttpStatus.CONFLICT;
import static org.springframework.http.HttpStatus.FORBIDDEN;
import static org.springframework.http.HttpStatus.UNAUTHORIZED;

import java.security.Principal;
import java.util.Locale;
import java.util.Optional;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.core.userdetails.UsernameNotFoundException;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ResponseStatusException;

/** The people who can log in. Each belongs to one tenant. */
@Component
class Members implements UserDetailsService {
  record Member(String id, String tenant, boolean manager) {}

  private final JdbcClient jdbc;
  private final PasswordEncoder passwords;

  Members(JdbcClient jdbc, PasswordEncoder passwords) {
    this.jdbc = jdbc;
    this.passwords = passwords;
  }

  /** Names the user by its ID, so that is what sessions, the server and the journal see. */
  @Override
  public UserDetails loadUserByUsername(String name) {
    return jdbc.sql("SELECT id, password_hash FROM members WHERE name = ?")
        .param(normalized(name).orElse(""))
        .query((row, n) -> User.withUsername(row.getString(1)).password(row.getString(2)).build())
        .optional()
        .orElseThrow(() -> new UsernameNotFoundException("No such member"));
  }

  Optional<Member> named(String name) {
    return jdbc.sql("SELECT id, tenant, manager FROM members WHERE name = ?")
        .param(normalized(name).orElse(""))
        .query(Member.class)
        .optional();
  }

  /** Looks a user up afresh, because a session can outlive its member or its tenant. */
  Optional<Member> find(Principal user) {
    return jdbc.sql(
            """
            SELECT m.id, tenant, manager FROM members m JOIN tenants t ON t.id = tenant
            WHERE m.id = ? AND closed_at IS NULL\
            """)
        .param(user.getName())
        .query(Member.class)
        .optional();
  }

  Member require(Principal user) {
    return find(user).orElseThrow(() -> new ResponseStatusException(UNAUTHORIZED));
  }

  Member requireManager(Principal user) {
    Member member = require(user);
    if (!member.manager()) {
      throw new ResponseStatusException(FORBIDDEN, "Only the tenant's manager may do this");
    }
    return member;
  }

  void add(String tenant, String name, String password, boolean manager) {
    String valid =
        normalized(name)
            .orElseThrow(
                () ->
                    new ResponseStatusException(
                        BAD_REQUEST,
                        "A name is a letter or digit, and up to 63 of a-z 0-9 . _ @ + -"));
    // bcrypt takes no more than 72 bytes.
    if (password.length() < 12 || password.getBytes(UTF_8).length > 72) {
      throw new ResponseStatusException(
          BAD_REQUEST, "A password has at least 12 characters, and at most 72 bytes");
    }
    try {
      jdbc.sql("INSERT INTO members (tenant, name, password_hash, manager) VALUES (?, ?, ?, ?)")
          .params(tenant, valid, passwords.encode(password), manager)
          .update();
    } catch (DuplicateKeyException taken) {
      throw new ResponseStatusException(CONFLICT, "That name is taken");
    }
  }

  private static Optional<String> normalized(String name) {
    return Optional.of(name.strip().toLowerCase(Locale.ROOT))
        .filter(plain -> plain.matches("[a-z0-9][a-z0-9._@+-]{0,63}"));
  }
}
