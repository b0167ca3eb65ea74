package io.github.ulda4j.spring.internal;

import io.github.ulda4j.PluginContext;
import io.github.ulda4j.jetty.UldaServer;
import jakarta.servlet.Filter;
import java.util.ArrayList;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.security.authentication.event.LogoutSuccessEvent;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextHolderStrategy;
import org.springframework.security.web.DefaultSecurityFilterChain;
import org.springframework.security.web.SecurityFilterChain;

/** Makes connections follow Spring Security's logins, in an application that has it. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(SecurityFilterChain.class)
class SecurityConfiguration {
  @Bean
  static BeanPostProcessor uldaSecurityFilters(ApplicationContext beans) {
    return new BeanPostProcessor() {
      @Override
      public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof DefaultSecurityFilterChain chain) {
          List<Filter> filters = new ArrayList<>(chain.getFilters());
          HandshakeFilter.addTo(filters, beans);
          return new DefaultSecurityFilterChain(chain.getRequestMatcher(), filters);
        }
        return bean;
      }
    };
  }

  /** It comes first, so that the application's own contexts see the user. */
  @Bean
  @Order(Ordered.HIGHEST_PRECEDENCE)
  PluginContext uldaUserContext(ObjectProvider<SecurityContextHolderStrategy> holder) {
    return new UserContext(holder.getIfUnique(SecurityContextHolder::getContextHolderStrategy));
  }

  @Bean
  LoginSources uldaLoginSources(UldaProperties properties, ApplicationContext beans) {
    return new LoginSources(properties.plainNames(), new Plugins(beans, properties), beans);
  }

  /** The filter chains exist only after the server, but before its port opens. */
  @Bean
  SmartInitializingSingleton uldaLoginSourcesCheck(
      LoginSources sources, ObjectProvider<SecurityFilterChain> chains) {
    return () -> sources.check(chains.stream().flatMap(c -> c.getFilters().stream()).toList());
  }

  /** Most stores of Spring Session report no logout, so it would count only after seconds. */
  @Bean
  ApplicationListener<LogoutSuccessEvent> uldaLogouts(ObjectProvider<UldaServer> server) {
    return event -> {
      String name = event.getAuthentication().getName();
      server.getObject().checkLogins(user -> name.equals(QualifiedUser.ownNameOf(user)));
    };
  }
}
