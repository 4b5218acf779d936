//! The cloud services themselves. This spends money, so it runs only for the providers that `PILCROW_LIVE` names:
//!
//! `PILCROW_LIVE=anthropic,openai cargo test --test it providers::live -- --ignored`

use pilcrow::protocol::Thinking;
use pilcrow::provider::key_variables;

use super::rig::*;
use crate::harness::*;

#[test]
#[ignore = "needs PILCROW_LIVE and each provider's key"]
fn a_cloud_model_thinks_calls_a_tool_and_reads_its_cache() {
    let providers = std::env::var("PILCROW_LIVE").expect("PILCROW_LIVE names the providers to try, at your cost");
    for provider in providers.split(',') {
        let mut setup = unset().env("PILCROW_PROVIDER", provider);
        let network = ["PILCROW_MODEL", "PILCROW_RECORD", "HTTPS_PROXY", "SSL_CERT_FILE"].map(String::from);
        for name in key_variables(&config(&setup)).into_iter().chain(network) {
            setup = setup.env(&name, std::env::var_os(&name).unwrap_or_default());
        }
        let mut rig = Rig::new(setup);
        rig.thinking = Thinking::Low;
        rig.prefix.system += &(0..600).map(|rule| format!("\nRule {rule}: be brief.")).collect::<String>();

        let heard = rig.ask("Read a.txt and tell me the code word in it.", []).ok();
        assert_eq!(heard.calls(), json!([{"name": "read_file", "arguments": {"path": "a.txt"}}]));
        rig.answer(&heard, "The code word is marmalade.");
        let answer = rig.send([]).ok();
        assert_has(answer.reply.text().to_lowercase(), "marmalade");
        assert_eq!(answer.retries, []);
        assert!(provider != "anthropic" || answer.reply.usage.cache_read > 0, "{answer:?}");
    }
}
