<abi-corpus version='2.1' soname='libspeechenhance.so.1'>
  <elf-function-symbols>
    <elf-symbol name='enh_active_snr_estimator' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_bins' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_check' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_config_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_controls_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_create_from' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_fit_speech_prior' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_gains' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_get_levels' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_gwsa_gain' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_has_profile' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_hop' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_isa_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_latency' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_nominal_latency_ms' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_params_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_preset_at' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_preset_find' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_process' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_process_hops' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_reset' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_save_profile' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_set_controls' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_set_format' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_set_noise' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_set_params' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_setting_at' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_setting_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_setting_find' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_settings_apply_preset' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_settings_get_number' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_settings_get_text' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_settings_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_settings_set_file' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_settings_set_number' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_settings_set_text' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_version' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='enh_version_number' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='../enhance/engine/handle.c' language='LANG_C11'>
    <enum-decl name='EnhFormat' naming-typedef-id='252fd502' id='bc503b0e'>
      <underlying-type type-id='9cac1fee'/>
    </enum-decl>
    <enum-decl name='EnhReset' naming-typedef-id='fbbbce70' id='0da7347c'>
      <underlying-type type-id='9cac1fee'/>
    </enum-decl>
    <typedef-decl name='EnhFormat' type-id='bc503b0e' id='252fd502'/>
    <typedef-decl name='EnhReset' type-id='0da7347c' id='fbbbce70'/>
    <qualified-type-def type-id='033fc6d5' const='yes' id='37bfe4c5'/>
    <pointer-type-def type-id='37bfe4c5' size-in-bits='64' id='b215643d'/>
    <qualified-type-def type-id='e91b2ee7' const='yes' id='00574d37'/>
    <pointer-type-def type-id='00574d37' size-in-bits='64' id='a66e64a7'/>
    <function-decl name='enh_create' mangled-name='enh_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_create'>
      <parameter type-id='1b527fb7' name='config'/>
      <parameter type-id='07abf91b' name='params'/>
      <parameter type-id='6d5dcf8a' name='out'/>
      <parameter type-id='d98a0c6e' name='error'/>
      <return type-id='fa01867f'/>
    </function-decl>
    <function-decl name='enh_set_controls' mangled-name='enh_set_controls' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_set_controls'>
      <parameter type-id='2d0550a4' name='enh'/>
      <parameter type-id='a66e64a7' name='controls'/>
      <return type-id='fa01867f'/>
    </function-decl>
    <function-decl name='enh_set_format' mangled-name='enh_set_format' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_set_format'>
      <parameter type-id='2d0550a4' name='enh'/>
      <parameter type-id='252fd502' name='format'/>
      <return type-id='fa01867f'/>
    </function-decl>
    <function-decl name='enh_set_params' mangled-name='enh_set_params' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_set_params'>
      <parameter type-id='2d0550a4' name='enh'/>
      <parameter type-id='07abf91b' name='params'/>
      <parameter type-id='d98a0c6e' name='error'/>
      <return type-id='fa01867f'/>
    </function-decl>
    <function-decl name='enh_isa_name' mangled-name='enh_isa_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_isa_name'>
      <parameter type-id='b215643d' name='enh'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='enh_nominal_latency_ms' mangled-name='enh_nominal_latency_ms' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_nominal_latency_ms'>
      <parameter type-id='1b527fb7' name='config'/>
      <return type-id='a0eb0f08'/>
    </function-decl>
    <function-decl name='enh_hop' mangled-name='enh_hop' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_hop'>
      <parameter type-id='b215643d' name='enh'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='enh_latency' mangled-name='enh_latency' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_latency'>
      <parameter type-id='b215643d' name='enh'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='enh_destroy' mangled-name='enh_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_destroy'>
      <parameter type-id='2d0550a4' name='enh'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='enh_reset' mangled-name='enh_reset' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_reset'>
      <parameter type-id='2d0550a4' name='enh'/>
      <parameter type-id='fbbbce70' name='what'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../enhance/engine/inspect.c' language='LANG_C11'>
    <type-decl name='bool' size-in-bits='8' id='c894953d'/>
    <typedef-decl name='EnhLevels' type-id='fc374c82' id='bee8ba5a'/>
    <pointer-type-def type-id='bee8ba5a' size-in-bits='64' id='2a5dd2dd'/>
    <function-decl name='enh_set_noise' mangled-name='enh_set_noise' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_set_noise'>
      <parameter type-id='2d0550a4' name='enh'/>
      <parameter type-id='bc47ccdc' name='power'/>
      <return type-id='fa01867f'/>
    </function-decl>
    <function-decl name='enh_has_profile' mangled-name='enh_has_profile' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_has_profile'>
      <parameter type-id='b215643d' name='enh'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='enh_gains' mangled-name='enh_gains' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_gains'>
      <parameter type-id='b215643d' name='enh'/>
      <parameter type-id='f0981eeb' name='channel'/>
      <return type-id='bc47ccdc'/>
    </function-decl>
    <function-decl name='enh_bins' mangled-name='enh_bins' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_bins'>
      <parameter type-id='b215643d' name='enh'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='enh_save_profile' mangled-name='enh_save_profile' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_save_profile'>
      <parameter type-id='b215643d' name='enh'/>
      <parameter type-id='eaa32e2f' name='bytes'/>
      <parameter type-id='b59d7dce' name='capacity'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='enh_get_levels' mangled-name='enh_get_levels' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_get_levels'>
      <parameter type-id='b215643d' name='enh'/>
      <parameter type-id='2a5dd2dd' name='levels'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../enhance/engine/process.c' language='LANG_C11'>
    <function-decl name='enh_process' mangled-name='enh_process' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_process'>
      <parameter type-id='2d0550a4' name='enh'/>
      <parameter type-id='eaa32e2f' name='in'/>
      <parameter type-id='eaa32e2f' name='out'/>
      <parameter type-id='b59d7dce' name='samples'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='enh_process_hops' mangled-name='enh_process_hops' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_process_hops'>
      <parameter type-id='2d0550a4' name='enh'/>
      <parameter type-id='eaa32e2f' name='in'/>
      <parameter type-id='eaa32e2f' name='out'/>
      <parameter type-id='b59d7dce' name='hops'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../enhance/gain/gwsa.c' language='LANG_C11'>
    <function-decl name='enh_gwsa_gain' mangled-name='enh_gwsa_gain' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_gwsa_gain'>
      <parameter type-id='a0eb0f08' name='alpha'/>
      <parameter type-id='a0eb0f08' name='beta'/>
      <parameter type-id='a0eb0f08' name='eta'/>
      <parameter type-id='a0eb0f08' name='xi'/>
      <parameter type-id='a0eb0f08' name='gamma'/>
      <return type-id='a0eb0f08'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../enhance/gain/speech_prior.c' language='LANG_C11'>
    <type-decl name='float' size-in-bits='32' id='a6c45d85'/>
    <qualified-type-def type-id='a6c45d85' const='yes' id='73f3791e'/>
    <pointer-type-def type-id='73f3791e' size-in-bits='64' id='bc47ccdc'/>
    <function-decl name='enh_fit_speech_prior' mangled-name='enh_fit_speech_prior' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_fit_speech_prior'>
      <parameter type-id='bc47ccdc' name='speech'/>
      <parameter type-id='b59d7dce' name='samples'/>
      <parameter type-id='f0981eeb' name='rate'/>
      <parameter type-id='659a88a2' name='params'/>
      <parameter type-id='d98a0c6e' name='error'/>
      <return type-id='fa01867f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../enhance/settings/by_name.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <enum-decl name='EnhStatus' naming-typedef-id='fa01867f' id='3983ee73'>
      <underlying-type type-id='9cac1fee'/>
    </enum-decl>
    <typedef-decl name='EnhError' type-id='fc374c82' id='a9c88101'/>
    <typedef-decl name='EnhSettingInfo' type-id='fc374c82' id='f7bb7eff'/>
    <typedef-decl name='EnhSettings' type-id='fc374c82' id='645ffb38'/>
    <typedef-decl name='EnhStatus' type-id='3983ee73' id='fa01867f'/>
    <typedef-decl name='size_t' type-id='f0981eec' id='b59d7dce'/>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eec'/>
    <pointer-type-def type-id='a9c88101' size-in-bits='64' id='d98a0c6e'/>
    <pointer-type-def type-id='645ffb38' size-in-bits='64' id='5968925b'/>
    <pointer-type-def type-id='a84c031d' size-in-bits='64' id='26a90f95'/>
    <qualified-type-def type-id='f7bb7eff' const='yes' id='6b05a0af'/>
    <pointer-type-def type-id='6b05a0af' size-in-bits='64' id='fedbb15f'/>
    <qualified-type-def type-id='645ffb38' const='yes' id='546aae28'/>
    <pointer-type-def type-id='546aae28' size-in-bits='64' id='e5efed26'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <pointer-type-def type-id='a0eb0f08' size-in-bits='64' id='7408d286'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <function-decl name='enh_settings_get_number' mangled-name='enh_settings_get_number' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_settings_get_number'>
      <parameter type-id='e5efed26' name='settings'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='7408d286' name='value'/>
      <parameter type-id='d98a0c6e' name='error'/>
      <return type-id='fa01867f'/>
    </function-decl>
    <function-decl name='enh_settings_get_text' mangled-name='enh_settings_get_text' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_settings_get_text'>
      <parameter type-id='e5efed26' name='settings'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='26a90f95' name='text'/>
      <parameter type-id='d98a0c6e' name='error'/>
      <return type-id='fa01867f'/>
    </function-decl>
    <function-decl name='enh_settings_set_file' mangled-name='enh_settings_set_file' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_settings_set_file'>
      <parameter type-id='5968925b' name='settings'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='eaa32e2f' name='bytes'/>
      <parameter type-id='b59d7dce' name='size'/>
      <parameter type-id='d98a0c6e' name='error'/>
      <return type-id='fa01867f'/>
    </function-decl>
    <function-decl name='enh_settings_set_number' mangled-name='enh_settings_set_number' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_settings_set_number'>
      <parameter type-id='5968925b' name='settings'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='a0eb0f08' name='value'/>
      <parameter type-id='d98a0c6e' name='error'/>
      <return type-id='fa01867f'/>
    </function-decl>
    <function-decl name='enh_settings_set_text' mangled-name='enh_settings_set_text' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_settings_set_text'>
      <parameter type-id='5968925b' name='settings'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='80f4b756' name='text'/>
      <parameter type-id='d98a0c6e' name='error'/>
      <return type-id='fa01867f'/>
    </function-decl>
    <function-decl name='enh_setting_find' mangled-name='enh_setting_find' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_setting_find'>
      <parameter type-id='80f4b756' name='name'/>
      <return type-id='fedbb15f'/>
    </function-decl>
    <type-decl name='void' id='48b5725f'/>
    <class-decl name='EnhSettingInfo' is-struct='yes' naming-typedef-id='f7bb7eff' visibility='default' is-declaration-only='yes' id='fc374c82'/>
  </abi-instr>
  <abi-instr address-size='64' path='../enhance/settings/presets.c' language='LANG_C11'>
    <typedef-decl name='EnhPresetInfo' type-id='fc374c82' id='cd3dd3ee'/>
    <qualified-type-def type-id='cd3dd3ee' const='yes' id='9af0715e'/>
    <pointer-type-def type-id='9af0715e' size-in-bits='64' id='5c82999c'/>
    <function-decl name='enh_settings_apply_preset' mangled-name='enh_settings_apply_preset' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_settings_apply_preset'>
      <parameter type-id='5968925b' name='settings'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='d98a0c6e' name='error'/>
      <return type-id='fa01867f'/>
    </function-decl>
    <function-decl name='enh_preset_at' mangled-name='enh_preset_at' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_preset_at'>
      <parameter type-id='b59d7dce' name='index'/>
      <return type-id='5c82999c'/>
    </function-decl>
    <function-decl name='enh_preset_find' mangled-name='enh_preset_find' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_preset_find'>
      <parameter type-id='80f4b756' name='name'/>
      <return type-id='5c82999c'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../enhance/settings/settings.c' language='LANG_C11'>
    <enum-decl name='EnhSnrEstimator' naming-typedef-id='ef81c5b8' id='db9e7ab4'>
      <underlying-type type-id='9cac1fee'/>
    </enum-decl>
    <typedef-decl name='Enh' type-id='39365ede' id='033fc6d5'/>
    <typedef-decl name='EnhConfig' type-id='fc374c82' id='ce7c6bf7'/>
    <typedef-decl name='EnhControls' type-id='fc374c82' id='e91b2ee7'/>
    <typedef-decl name='EnhParams' type-id='fc374c82' id='6744e6a3'/>
    <typedef-decl name='EnhSnrEstimator' type-id='db9e7ab4' id='ef81c5b8'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eeb'/>
    <pointer-type-def type-id='033fc6d5' size-in-bits='64' id='2d0550a4'/>
    <pointer-type-def type-id='2d0550a4' size-in-bits='64' id='6d5dcf8a'/>
    <pointer-type-def type-id='ce7c6bf7' size-in-bits='64' id='688facbe'/>
    <pointer-type-def type-id='e91b2ee7' size-in-bits='64' id='e2eca266'/>
    <pointer-type-def type-id='6744e6a3' size-in-bits='64' id='659a88a2'/>
    <qualified-type-def type-id='ce7c6bf7' const='yes' id='2b63efe7'/>
    <pointer-type-def type-id='2b63efe7' size-in-bits='64' id='1b527fb7'/>
    <qualified-type-def type-id='6744e6a3' const='yes' id='b6beff73'/>
    <pointer-type-def type-id='b6beff73' size-in-bits='64' id='07abf91b'/>
    <function-decl name='enh_active_snr_estimator' mangled-name='enh_active_snr_estimator' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_active_snr_estimator'>
      <parameter type-id='1b527fb7' name='config'/>
      <parameter type-id='07abf91b' name='params'/>
      <return type-id='ef81c5b8'/>
    </function-decl>
    <function-decl name='enh_check' mangled-name='enh_check' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_check'>
      <parameter type-id='1b527fb7' name='config'/>
      <parameter type-id='07abf91b' name='params'/>
      <parameter type-id='d98a0c6e' name='error'/>
      <return type-id='fa01867f'/>
    </function-decl>
    <function-decl name='enh_create_from' mangled-name='enh_create_from' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_create_from'>
      <parameter type-id='e5efed26' name='settings'/>
      <parameter type-id='6d5dcf8a' name='out'/>
      <parameter type-id='d98a0c6e' name='error'/>
      <return type-id='fa01867f'/>
    </function-decl>
    <function-decl name='enh_config_init' mangled-name='enh_config_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_config_init'>
      <parameter type-id='688facbe' name='config'/>
      <parameter type-id='f0981eeb' name='rate'/>
      <parameter type-id='f0981eeb' name='channels'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='enh_controls_init' mangled-name='enh_controls_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_controls_init'>
      <parameter type-id='e2eca266' name='controls'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='enh_params_init' mangled-name='enh_params_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_params_init'>
      <parameter type-id='659a88a2' name='params'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='enh_settings_init' mangled-name='enh_settings_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_settings_init'>
      <parameter type-id='5968925b' name='settings'/>
      <parameter type-id='f0981eeb' name='rate'/>
      <parameter type-id='f0981eeb' name='channels'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <class-decl name='Enh' is-struct='yes' visibility='default' is-declaration-only='yes' id='39365ede'/>
  </abi-instr>
  <abi-instr address-size='64' path='../enhance/settings/table.c' language='LANG_C11'>
    <function-decl name='enh_setting_at' mangled-name='enh_setting_at' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_setting_at'>
      <parameter type-id='b59d7dce' name='index'/>
      <return type-id='fedbb15f'/>
    </function-decl>
    <function-decl name='enh_setting_count' mangled-name='enh_setting_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_setting_count'>
      <return type-id='b59d7dce'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='../enhance/settings/version.c' language='LANG_C11'>
    <function-decl name='enh_version' mangled-name='enh_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_version'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='enh_version_number' mangled-name='enh_version_number' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='enh_version_number'>
      <return type-id='f0981eeb'/>
    </function-decl>
  </abi-instr>
</abi-corpus>
