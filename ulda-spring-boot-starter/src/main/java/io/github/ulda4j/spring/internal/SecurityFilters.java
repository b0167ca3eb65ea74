package io.github.ulda4j.spring.internal;

import static java.util.Objects.requireNonNull;

import jakarta.servlet.Filter;
import java.util.List;
import java.util.Optional;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.util.ClassUtils;

/** Finds out how an application has set Spring Security's filters up. */
final class SecurityFilters {
  static final boolean HAS_RESOURCE_SERVER =
      isPresent("org.springframework.security.oauth2.server.resource.BearerTokenError");
  static final boolean HAS_OAUTH2_CLIENT =
      isPresent("org.springframework.security.oauth2.client.registration.ClientRegistration");

  private SecurityFilters() {}

  static <T> Optional<T> find(List<Filter> filters, Class<T> type) {
    return filters.stream().filter(type::isInstance).map(type::cast).findFirst();
  }

  /** Reads a filter's collaborator, which is usually no bean and has no getter. */
  static Object field(Object filter, String name) {
    return requireNonNull(new DirectFieldAccessor(filter).getPropertyValue(name), name);
  }

  private static boolean isPresent(String className) {
    return ClassUtils.isPresent(className, SecurityFilters.class.getClassLoader());
  }
}
