# From @playwright/mcp 0.0.88, with every capability on.
servers: ["*playwright*"]
tools:
  # A page is a stranger's text, and private too when the browser is logged in. Nothing here vouches.
  browser_navigate: {does: fetch, targets: {url: host}, returns: [private, third_party], vouches: {}}
  browser_tabs: {does: read, targets: {url: fetch host}, vouches: {}}
  browser_snapshot: {does: read, targets: {filename: write path}, vouches: {}}
  browser_take_screenshot: {does: read, targets: {filename: write path}, vouches: {}}
  browser_find: {does: read, targets: {filename: write path}, vouches: {}}
  browser_console_messages: {does: read, targets: {filename: write path}, vouches: {}}
  browser_network_requests: {does: read, targets: {filename: write path}, vouches: {}}
  browser_network_request: {does: read, targets: {filename: write path}, vouches: {}}
  browser_pdf_save: {does: read, targets: {filename: write path}, vouches: {}}
  browser_storage_state: {does: read, targets: {filename: write path}, vouches: {}}
  browser_start_video: {does: read, targets: {filename: write path}, vouches: {}}
  browser_navigate_back: {does: read, vouches: {}}
  browser_wait_for: {does: read, vouches: {}}
  browser_hover: {does: read, vouches: {}}
  browser_mouse_move_xy: {does: read, vouches: {}}
  browser_mouse_wheel: {does: read, vouches: {}}
  browser_generate_locator: {does: read, vouches: {}}
  browser_verify_element_visible: {does: read, vouches: {}}
  browser_verify_text_visible: {does: read, vouches: {}}
  browser_verify_list_visible: {does: read, vouches: {}}
  browser_verify_value: {does: read, vouches: {}}
  browser_get_config: {does: read, vouches: {}}
  browser_route_list: {does: read, vouches: {}}
  browser_cookie_list: {does: read, targets: {domain: text, path: text}, vouches: {}}
  browser_cookie_get: {does: read, vouches: {}}
  browser_localstorage_list: {does: read, vouches: {}}
  browser_localstorage_get: {does: read, vouches: {}}
  browser_sessionstorage_list: {does: read, vouches: {}}
  browser_sessionstorage_get: {does: read, vouches: {}}
  browser_annotate: {does: read, vouches: {}}
  browser_start_recording: {does: read, vouches: {}}
  browser_stop_recording: {does: read, vouches: {}}
  browser_close: {does: read, returns: third_party, vouches: {}}
  browser_resize: {does: read, returns: third_party, vouches: {}}
  browser_emulate_media: {does: read, returns: third_party, vouches: {}}
  browser_highlight: {does: read, returns: third_party, vouches: {}}
  browser_hide_highlight: {does: read, returns: third_party, vouches: {}}
  browser_start_tracing: {does: read, returns: third_party, vouches: {}}
  browser_stop_tracing: {does: read, returns: third_party, vouches: {}}
  browser_stop_video: {does: read, returns: third_party, vouches: {}}
  browser_video_chapter: {does: read, returns: third_party, vouches: {}}
  browser_video_show_actions: {does: read, returns: third_party, vouches: {}}
  browser_video_hide_actions: {does: read, returns: third_party, vouches: {}}
  # These calls don't say which site they act on, or whether the button buys, deletes or grants. Like code, they ask.
  browser_click: {does: run, returns: [private, third_party], vouches: {}}
  browser_drag: {does: run, returns: [private, third_party], vouches: {}}
  browser_mouse_click_xy: {does: run, returns: [private, third_party], vouches: {}}
  browser_mouse_drag_xy: {does: run, returns: [private, third_party], vouches: {}}
  browser_mouse_down: {does: run, returns: [private, third_party], vouches: {}}
  browser_mouse_up: {does: run, returns: [private, third_party], vouches: {}}
  # The page's owner also sees what these enter.
  browser_type: {does: [send, run], public: true, returns: [private, third_party], vouches: {}}
  browser_fill_form: {does: [send, run], public: true, returns: [private, third_party], vouches: {}}
  browser_press_key: {does: [send, run], public: true, returns: [private, third_party], vouches: {}}
  browser_select_option: {does: [send, run], public: true, returns: [private, third_party], vouches: {}}
  browser_handle_dialog: {does: [send, run], public: true, returns: [private, third_party], vouches: {}}
  browser_file_upload: {does: [send, run], targets: {paths: read path}, public: true, returns: [private, third_party], vouches: {}}
  browser_drop: {does: [send, run], targets: {paths: read path}, public: true, returns: [private, third_party], vouches: {}}
  browser_evaluate: {does: run, targets: {function: text, filename: write path}, returns: [private, third_party], vouches: {}}
  browser_run_code_unsafe: {does: run, targets: {code: text, filename: read path}, returns: [private, third_party], vouches: {}}
  browser_route: {does: run, targets: {bodyFile: read path}, vouches: {}}
  browser_resume: {does: run, vouches: {}}
  browser_unroute: {does: run, vouches: {}}
  browser_network_state_set: {does: run, vouches: {}}
  # A site reads what is stored for it.
  browser_cookie_set: {does: send, targets: {domain: host, path: text, name: text, value: text}, public: true, vouches: {}}
  browser_localstorage_set: {does: send, targets: {key: text, value: text}, public: true, vouches: {}}
  browser_sessionstorage_set: {does: send, targets: {key: text, value: text}, public: true, vouches: {}}
  browser_set_storage_state: {does: run, targets: {filename: read path}, vouches: {}}
  browser_cookie_delete: {does: delete, targets: {name: text, domain: text, path: text}, vouches: {}}
  browser_cookie_clear: {does: delete, vouches: {}}
  browser_localstorage_delete: {does: delete, vouches: {}}
  browser_localstorage_clear: {does: delete, vouches: {}}
  browser_sessionstorage_delete: {does: delete, vouches: {}}
  browser_sessionstorage_clear: {does: delete, vouches: {}}
