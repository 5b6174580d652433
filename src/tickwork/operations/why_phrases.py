"""What `why` can find, and its words in English, Japanese and Chinese. Each key is a finding's `kind`."""

PHRASES = {
    # The workflow
    "not_created": (
        "The workflow did not exist yet: it was created at {time}.",
        "ワークフローはまだ存在しませんでした。作成は {time} です。",
        "当时该工作流尚不存在，它创建于 {time}。",
    ),
    "disabled": (
        'Its triggers are off: {who} saved it with "enabled: false" at {time}.',
        "{who} が {time} に「enabled: false」で保存したため、トリガーは無効です。",
        "{who} 于 {time} 将其保存为“enabled: false”，触发器已停用。",
    ),
    "retired": (
        "The workflow was retired by {who} at {time}.",
        "ワークフローは {time} に {who} が廃止しました。",
        "该工作流已由 {who} 于 {time} 删除。",
    ),
    "dormant": (
        "The workflow is dormant: it has nothing to do, or nobody to do it, so it has no due times.",
        "処理対象または実行するアプリがないため休止中で、実行予定はありません。",
        "该工作流没有可处理的内容或可执行的应用，处于休眠状态，没有计划时间。",
    ),
    "paused": (
        "Paused by {who}: due times are skipped until it is resumed.",
        "{who} が一時停止しています。再開するまで予定はスキップされます。",
        "已被 {who} 暂停，恢复之前的计划时间都会跳过。",
    ),
    "on_request": (
        "No trigger starts it: it runs only when somebody asks.",
        "トリガーがないため、手動または API からのみ実行されます。",
        "没有触发器，仅在手动或通过 API 请求时运行。",
    ),
    "no_scheduler": (
        "No scheduler is running, so nothing starts by itself. Start `tickwork serve`.",
        "スケジューラーが動いていないため、自動では実行されません。`tickwork serve` を起動してください。",
        "调度器未运行，不会自动启动任何任务。请启动 `tickwork serve`。",
    ),
    "no_worker": (
        "No worker{needs} is up, so its runs will wait.",
        "{needs}ワーカーが起動していないため、実行は待機します。",
        "没有{needs}工作节点在线，运行将会等待。",
    ),
    "problem": (
        "The trigger is in trouble: {reason}",
        "トリガーに問題があります: {reason}",
        "触发器出现问题：{reason}",
    ),
    "more": (
        "There is more than is shown here. Ask about one trigger or a shorter time, or see `tickwork runs`.",
        "表示しきれない項目があります。トリガーや時刻を絞るか、`tickwork runs` を参照してください。",
        "还有更多内容未显示。请指定触发器或更短的时间，或查看 `tickwork runs`。",
    ),
    # Schedules and other triggers
    "no_trigger": ("The trigger did not exist then.", "当時このトリガーはありませんでした。", "当时该触发器不存在。"),
    "not_due": (
        "Not due at that time. The schedule: {schedule} ({zone}).",
        "その時刻は実行予定ではありません。スケジュールは「{schedule}」（{zone}）です。",
        "该时刻不在计划之内。计划为“{schedule}”（{zone}）。",
    ),
    "due_before": ("The due time before is {due}.", "直前の予定は {due} です。", "上一个计划时间是 {due}。"),
    "due_after": ("The due time after is {due}.", "直後の予定は {due} です。", "下一个计划时间是 {due}。"),
    "coming": ("It will be due at {due}.", "{due} に実行予定です。", "计划于 {due} 运行。"),
    "ended": (
        "The schedule has ended: it has no due times left.",
        "スケジュールは終了しており、残りの予定はありません。",
        "该定时计划已结束，没有剩余的计划时间。",
    ),
    "moved_by_holiday": (
        "{origin} is on a day off in calendar {calendar} ({day}), which moves it to {due}.",
        "{origin} はカレンダー {calendar} の休業日（{day}）のため、{due} に移動します。",
        "{origin} 是日历 {calendar} 的休息日（{day}），因此调整到 {due}。",
    ),
    "holiday_mark": ("{due}: {mark}.", "{due}: {mark}。", "{due}：{mark}。"),
    "daylight_saving_mark": ("{due}: {mark}.", "{due}: {mark}。", "{due}：{mark}。"),
    "unpublished_mark": ("{due}: {mark}.", "{due}: {mark}。", "{due}：{mark}。"),
    "clock_gap": (
        "The clocks in {zone} skip {clock} on that day, and go on at {time}.",
        "{zone} ではその日、時刻の切り替えで {clock} が存在せず、{time} に進みます。",
        "{zone} 当天因时钟调整不存在 {clock}，直接跳到 {time}。",
    ),
    "clock_repeat": (
        "The clocks in {zone} show {clock} twice on that day.",
        "{zone} ではその日、時刻の切り替えで {clock} が2回あります。",
        "{zone} 当天因时钟回拨，{clock} 出现两次。",
    ),
    "no_item": (
        "No new item was recorded at that time.",
        "その時刻に新しい項目の記録はありません。",
        "该时刻没有新条目的记录。",
    ),
    "no_boot": (
        "No worker reported a boot of its machine at that time.",
        "その時刻にマシンの起動は報告されていません。",
        "该时刻没有工作节点报告机器启动。",
    ),
    "awaits_item": (
        "It waits for a new item ({source}).",
        "新しい項目（{source}）を待っています。",
        "正在等待新的条目（{source}）。",
    ),
    "awaits_boot": ("It waits for a machine to boot.", "マシンの次の起動を待っています。", "正在等待机器下次启动。"),
    # Due times without a run
    "holiday": (
        "{due} is skipped: a day off in calendar {calendar} ({day}).",
        "{due} はカレンダー {calendar} の休業日（{day}）のためスキップです。",
        "{due} 是日历 {calendar} 的休息日（{day}），跳过。",
    ),
    "blackout": (
        "{due} is skipped: inside a blackout.",
        "{due} は停止期間のためスキップです。",
        "{due} 处于停用时段，跳过。",
    ),
    "pause": (
        "{due} was skipped: paused by {who}.",
        "{due} は {who} が一時停止していたためスキップしました。",
        "{due} 因被 {who} 暂停而跳过。",
    ),
    "overlap": (
        "{due} was skipped: the schedule's last run{holder} was still going.",
        "{due} は前回の実行{holder}が終わっていなかったためスキップしました。",
        "{due} 因上一次运行{holder}尚未结束而跳过。",
    ),
    "downtime": (
        "{due} was missed: no scheduler was running.",
        "{due} はスケジューラーが停止していたため実行されませんでした。",
        "{due} 因调度器未运行而错过。",
    ),
    "edit": (
        "{due} did not start: {reason}.",
        "{due} は設定の変更により実行されませんでした（{reason}）。",
        "{due} 因设置变更而未运行（{reason}）。",
    ),
    "skipped": ("{due} was skipped: {reason}.", "{due} はスキップしました（{reason}）。", "{due} 已跳过（{reason}）。"),
    "filter": (
        "An item arrived at {due} and was {reason}.",
        "{due} に届いた項目はフィルターで除外されました（{filter}）。",
        "{due} 收到的条目被过滤掉了（{filter}）。",
    ),
    "filter_stretch": (
        "All {count} items that arrived from {first} to {last} were {reason}.",
        "{first} から {last} までに届いた {count} 件はすべてフィルターで除外されました（{filter}）。",
        "从 {first} 到 {last} 收到的 {count} 个条目全部被过滤掉了（{filter}）。",
    ),
    "unreadable": (
        "An item arrived at {due} and could not be read: {reason}.",
        "{due} に届いた項目を読み取れませんでした（{reason}）。",
        "{due} 收到的条目无法读取（{reason}）。",
    ),
    "stretch": (
        "That is one of {count} in a row, from {first} to {last}.",
        "{first} から {last} まで、連続 {count} 回のうちの1回です。",
        "这是从 {first} 到 {last} 连续 {count} 次中的一次。",
    ),
    "not_reached": (
        "It was due at {due}, and no scheduler has reached that yet.",
        "{due} の予定は、まだスケジューラーが処理していません。",
        "{due} 的计划尚未被调度器处理。",
    ),
    "pruned": (
        "What happened then is no longer known: the history up to {time} has been pruned.",
        "{time} までの履歴は削除済みのため、当時の結果は分かりません。",
        "截至 {time} 的历史记录已被清理，无法得知当时的情况。",
    ),
    "no_record": (
        "{due} fits the schedule but has no record: the workflow was dormant, was reset, or had another calendar.",
        "{due} はスケジュールに一致しますが記録がありません。休止中、リセット、またはカレンダーの変更が考えられます。",
        "{due} 符合计划但没有记录：当时工作流处于休眠、被重置，或日历不同。",
    ),
    # Runs
    "asked_for": (
        "Run {run} was asked for by {who}.",
        "実行 {run} は {who} が要求しました。",
        "运行 {run} 由 {who} 发起。",
    ),
    "backfilled": (
        "Run {run} was backfilled by {who} at {time}.",
        "実行 {run} は {time} に {who} がバックフィルしました。",
        "运行 {run} 由 {who} 于 {time} 补跑。",
    ),
    "succeeded": (
        "Run {run}, due at {due}, started at {started} and succeeded.",
        "実行 {run}（予定 {due}）は {started} に開始し、成功しました。",
        "运行 {run}（计划 {due}）于 {started} 开始，已成功。",
    ),
    "running": (
        "Run {run}, due at {due}, has been running since {started}.",
        "実行 {run}（予定 {due}）は {started} から実行中です。",
        "运行 {run}（计划 {due}）自 {started} 起正在执行。",
    ),
    "failed": (
        "Run {run}, due at {due}, started at {started} and failed: {reason}",
        "実行 {run}（予定 {due}）は {started} に開始し、失敗しました: {reason}",
        "运行 {run}（计划 {due}）于 {started} 开始，已失败：{reason}",
    ),
    "timed_out": (
        "Run {run}, due at {due}, started at {started} and timed out: {reason}",
        "実行 {run}（予定 {due}）は {started} に開始し、タイムアウトしました: {reason}",
        "运行 {run}（计划 {due}）于 {started} 开始，已超时：{reason}",
    ),
    "lost": (
        "Run {run}, due at {due}, started at {started} and was lost: {reason}",
        "実行 {run}（予定 {due}）は {started} に開始しましたが、ワーカーが失われました: {reason}",
        "运行 {run}（计划 {due}）于 {started} 开始，其工作节点已失联：{reason}",
    ),
    "cancelled": (
        "Run {run}, due at {due}, was cancelled: {reason}",
        "実行 {run}（予定 {due}）はキャンセルされました: {reason}",
        "运行 {run}（计划 {due}）已取消：{reason}",
    ),
    "late": ("It started {delay} late.", "開始が {delay} 遅れました。", "开始时间延迟了 {delay}。"),
    "late_scheduler": (
        "It started {delay} late: no scheduler reached it until {time}.",
        "{time} までスケジューラーが処理できず、開始が {delay} 遅れました。",
        "调度器直到 {time} 才处理，开始时间延迟了 {delay}。",
    ),
    "late_gate": (
        "It started {delay} late: the schedule's last run or the concurrency limit held it until {time}.",
        "前回の実行または同時実行数の上限で {time} まで待ち、開始が {delay} 遅れました。",
        "因上一次运行或并发上限等待至 {time}，开始时间延迟了 {delay}。",
    ),
    "late_worker": (
        "It started {delay} late: no worker{needs} could take it until one came up at {time}.",
        "{time} に{needs}ワーカーが起動するまで待ち、開始が {delay} 遅れました。",
        "直到 {time} 才有{needs}工作节点上线，开始时间延迟了 {delay}。",
    ),
    "late_slot": (
        "It started {delay} late: it waited for a free slot.",
        "空きスロットを待ったため、開始が {delay} 遅れました。",
        "因等待空闲槽位，开始时间延迟了 {delay}。",
    ),
    "waits_time": (
        "Run {run} {reason}.",
        "実行 {run} は {time} になるのを待っています。",
        "运行 {run} 正在等待到 {time}。",
    ),
    "waits_retry": (
        "Run {run}, due at {due}, {reason}.",
        "実行 {run}（予定 {due}）は {time} の再試行を待っています。",
        "运行 {run}（计划 {due}）正在等待 {time} 的重试。",
    ),
    "waits_overlap": (
        "Run {run}, due at {due}, {reason}.",
        "実行 {run}（予定 {due}）は同じスケジュールの前の実行が終わるのを待っています。",
        "运行 {run}（计划 {due}）正在等待同一定时计划的上一次运行结束。",
    ),
    "waits_concurrency": (
        "Run {run}, due at {due}, {reason}.",
        "実行 {run}（予定 {due}）は同時実行数の上限（{limit}）に空きが出るのを待っています。",
        "运行 {run}（计划 {due}）正在等待并发上限（{limit}）出现空位。",
    ),
    "waits_worker": (
        "Run {run}, due at {due}, {reason}.",
        "実行 {run}（予定 {due}）は、これを実行できる{needs}ワーカーの起動を待っています。",
        "运行 {run}（计划 {due}）正在等待能执行它的{needs}工作节点上线。",
    ),
    "waits_slot": (
        "Run {run}, due at {due}, {reason}.",
        "実行 {run}（予定 {due}）は空きスロットを待っています。",
        "运行 {run}（计划 {due}）正在等待空闲槽位。",
    ),
}

# Parts of a sentence that are left out when their parameter is empty: the name in the sentence, and the parameter.
OPTIONAL_PARTS = {
    ("needs", "labels"): (" with the label {0}", "ラベル {0} を持つ", "带有标签 {0} 的"),
    ("holder", "last_run"): (", run {0},", "（実行 {0}）", "（运行 {0}）"),
}
