package io.github.ulda4j.spring;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.AccessPolicy;
import io.github.ulda4j.Lifetime;
import io.github.ulda4j.LifetimePolicy;
import io.github.ulda4j.ProofVerifier;
import io.github.ulda4j.ServerObserver;
import io.github.ulda4j.WitnessVerifier;
import io.github.ulda4j.jetty.Admission;
import io.github.ulda4j.jetty.ConnectionPolicy;
import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.storage.StorageAdapter;
import io.github.ulda4j.testkit.OwnedRecord;
import io.github.ulda4j.testkit.UldaClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;

class BeansTest {
  @RegisterExtension final TestApplication application = new TestApplication();

  static class EveryPlugin {
    final List<String> asked = new CopyOnWriteArrayList<>();

    @Bean
    StorageAdapter storage() {
      return new InMemoryStorage();
    }

    @Bean
    UldaServerBuilder builder() {
      return UldaServer.builder().path("/sync/");
    }

    @Bean
    ConnectionPolicy admission() {
      return handshake -> Admission.accept(() -> "guest");
    }

    @Bean
    @Order(2)
    AccessPolicy second() {
      return access -> asked.add("second policy");
    }

    @Bean
    @Order(1)
    AccessPolicy first() {
      return access -> asked.add("first policy for " + access.principal().getName());
    }

    @Bean
    WitnessVerifier witnesses() {
      return (stored, next) -> {
        asked.add("witness");
        return WitnessVerifier.compactV1().verify(stored, next);
      };
    }

    @Bean
    ProofVerifier proofs() {
      return candidate -> asked.add("proof");
    }

    @Bean
    ServerObserver observer() {
      return new ServerObserver() {
        @Override
        public void commandFinished(String command, String outcome, long nanos) {
          asked.add("observer");
        }
      };
    }
  }

  static class ShortLives {
    @Bean
    LifetimePolicy lifetimes() {
      return (access, entry) -> Lifetime.of(Duration.ofMillis(200));
    }
  }

  static class OwnServer {
    @Bean
    UldaServer own() {
      return UldaServer.builder().storage(new InMemoryStorage()).build();
    }
  }

  @Test
  void everyPluginBeanIsUsedAndSeveralOfAKindInTheirOrder() {
    application.with(EveryPlugin.class).start();

    try (UldaClient client = application.client().path("/sync/").connect()) {
      client.update(client.create(OwnedRecord.random()).advance());
    }
    assertThat(application.bean(EveryPlugin.class).asked)
        .startsWith("first policy for guest", "second policy")
        .contains("witness", "proof", "observer");
    assertThat(application.database.query("SELECT to_regclass('ulda_resources')")).isNull();
  }

  @Test
  void aLifetimePolicyBeanLetsRecordsExpire() {
    application.with(ShortLives.class).start();

    try (UldaClient client = application.client().connect()) {
      long id = client.create(OwnedRecord.random()).id();

      assertThat(client.awaitChange().deleted()).containsExactly(id);
    }
  }

  @Test
  void aServerBeanOfTheApplicationsOwnIsLeftAlone() {
    application.with(OwnServer.class).start();

    assertThat(application.bean(UldaServer.class).handler().getServer()).isNull();
    assertThat(application.context().getBeansOfType(StorageAdapter.class)).isEmpty();
  }
}
