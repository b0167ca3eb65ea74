package io.github.ulda4j.spring.internal;

import java.security.Principal;
import java.util.Collection;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.GrantedAuthority;

/** A user whose name also says where it logged in, as in {@code login:github|4711}. */
record QualifiedUser(String source, Authentication user) implements Authentication {
  static final String PREFIX = "login:";

  /** Returns the name by which Spring Security knows a connection's principal. */
  static String ownNameOf(Principal principal) {
    return (principal instanceof QualifiedUser qualified ? qualified.user : principal).getName();
  }

  @Override
  public String getName() {
    return PREFIX + source + "|" + user.getName();
  }

  @Override
  public Collection<? extends GrantedAuthority> getAuthorities() {
    return user.getAuthorities();
  }

  @Override
  public Object getCredentials() {
    return user.getCredentials();
  }

  @Override
  public Object getDetails() {
    return user.getDetails();
  }

  @Override
  public Object getPrincipal() {
    return user.getPrincipal();
  }

  @Override
  public boolean isAuthenticated() {
    return user.isAuthenticated();
  }

  @Override
  public void setAuthenticated(boolean authenticated) {
    user.setAuthenticated(authenticated);
  }

  /** Returns only the name, so that tokens and claims stay out of logs. */
  @Override
  public String toString() {
    return getName();
  }
}
