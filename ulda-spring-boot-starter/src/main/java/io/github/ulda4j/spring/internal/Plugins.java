package io.github.ulda4j.spring.internal;

import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.AccessRule;
import io.github.ulda4j.AuditListener;
import io.github.ulda4j.CommandTracer;
import io.github.ulda4j.JournalConsumer;
import io.github.ulda4j.LifetimePolicy;
import io.github.ulda4j.Ownership;
import io.github.ulda4j.PluginContext;
import io.github.ulda4j.ProofVerifier;
import io.github.ulda4j.ServerObserver;
import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.jetty.ConnectionPolicy;
import io.github.ulda4j.jetty.JwtLogin;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.postgres.TransactionalConsumer;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.ConfigurableEnvironment;

/** Finds the server's plugins among the beans. Several of a kind apply in their {@code @Order}. */
record Plugins(ApplicationContext beans, UldaProperties properties) {
  private static final Logger LOG = LoggerFactory.getLogger("io.github.ulda4j");

  void addTo(UldaServerBuilder builder) {
    Optional<JwtLogin> login = jwtLogin();
    if (login.isPresent()) {
      LOG.info("Every client needs a token, since ulda.jwt.* or a ULDA_JW* variable is set");
    }
    Stream.<ConnectionPolicy>concat(login.stream(), all(ConnectionPolicy.class))
        .reduce(ConnectionPolicy::and)
        .ifPresent(builder::connectionPolicy);
    Stream.concat(all(AccessPolicy.class), all(AccessRule.class).map(AccessRule::asPolicy))
        .reduce(AccessPolicy::and)
        .ifPresent(builder::accessPolicy);
    all(ProofVerifier.class).reduce(ProofVerifier::and).ifPresent(builder::proofVerifier);
    all(WitnessVerifier.class).reduce(WitnessVerifier::and).ifPresent(builder::witnessVerifier);
    all(ServerObserver.class).reduce(ServerObserver::and).ifPresent(builder::observer);
    all(PluginContext.class).reduce(PluginContext::and).ifPresent(builder::pluginContext);
    beans.getBeanProvider(CommandTracer.class).ifAvailable(builder::tracer);
    beans.getBeanProvider(AuditListener.class).ifAvailable(builder::auditListener);
    beans.getBeanProvider(LifetimePolicy.class).ifAvailable(builder::lifetimes);
    ownership(login.isPresent()).ifPresent(builder::ownership);
    beans
        .getBeansOfType(JournalConsumer.class)
        .forEach((name, consumer) -> builder.journal(name, joined(consumer)));
  }

  /** Only the starter's own storage is known to be in the application's database. */
  private JournalConsumer joined(JournalConsumer consumer) {
    return consumer instanceof TransactionalConsumer transactional
            && beans.getBeanNamesForType(PostgresConfiguration.class).length > 0
            && properties.postgres().url() == null
        ? new JoinedConsumer(transactional, SharedDataSource.of(beans).source())
        : consumer;
  }

  boolean hasJwtLogin() {
    return jwtLogin().isPresent();
  }

  boolean hasOwnership() {
    return ownership(hasJwtLogin()).isPresent();
  }

  private Optional<JwtLogin> jwtLogin() {
    return properties.jwt().toLogin((ConfigurableEnvironment) beans.getEnvironment());
  }

  private Optional<Ownership> ownership(boolean hasJwtLogin) {
    Ownership bean = beans.getBeanProvider(Ownership.class).getIfAvailable();
    if (bean != null || properties.wantsOwnership(hasJwtLogin)) {
      return Optional.of(properties.applyTo(bean == null ? Ownership.byPrincipalName() : bean));
    }
    if (properties.sharing() != null || properties.quota() != null) {
      throw new SetupException(
          "ulda.sharing and ulda.quota apply to records that have owners, but ownership is off.",
          "Set ulda.ownership=true, or remove them.");
    }
    return Optional.empty();
  }

  private <T> Stream<T> all(Class<T> type) {
    return beans.getBeanProvider(type).orderedStream();
  }
}
